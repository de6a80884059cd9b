"""Marks the elements that a page's own `<style>` hides.

This is no full cascade. An element is hidden when an unconditional rule hides it and no rule that could outrank
that one shows it, so doubt leaves text visible.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import SelectolaxError

from driftkit.document.css import split_list
from driftkit.document.visible import HIDDEN_MARK, Node

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_BRACE = re.compile(r"([{}])")
_DECLARATION = re.compile(r"(?:^|;)\s*(display|visibility)\s*:\s*([\w-]+)\s*(!\s*important)?", re.I)
_NAME = re.compile(r"[.#][\w-]+")
_COMBINATOR = re.compile(r"[\s>+~]")
_BRACKETED = re.compile(r"[(\[].*")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|hover|focus|active|target)")
_ON_ANY_SCREEN = ("", "all", "screen")
# Each rule costs a walk of the tree. Real pages have a few hundred that could apply.
MAX_RULES = 2_000


@dataclass(frozen=True)
class _Rule:
    selector: str
    property: str
    hides: bool
    rank: tuple[int, ...]


def mark_hidden(root: Node, sheets: list[Node]) -> None:
    rules = list(_rules(sheets))
    if not any(rule.hides for rule in rules):
        return
    present = _names_of(root.css("[class],[id]"))
    rules = [rule for rule in rules if present.issuperset(_names_in(_plain(rule)))]
    if len(rules) > MAX_RULES:
        return
    hidden: dict[tuple[int, str], tuple[tuple[int, ...], Node]] = {}
    for rule in sorted((rule for rule in rules if rule.hides), key=lambda rule: rule.rank):
        hidden.update({(node.mem_id, rule.property): (rule.rank, node) for node in _matches(root, rule)})
    hidden_names = _names_of([node for _, node in hidden.values()])
    for rule in rules:
        if hidden and not rule.hides and hidden_names.issuperset(_names_in(_COMBINATOR.split(_plain(rule))[-1])):
            for node in _matches(root, rule):
                key = (node.mem_id, rule.property)
                if key in hidden and hidden[key][0] < rule.rank:
                    del hidden[key]
    for _, node in hidden.values():
        node.attrs[HIDDEN_MARK] = ""


def _plain(rule: _Rule) -> str:
    """The selector up to its first bracket; what follows could match anything."""
    return _BRACKETED.sub(" *", rule.selector).lower()


def _names_in(selector: str) -> list[str]:
    """The classes and ids that a selector needs, which rule most of a sheet out without a walk of the tree."""
    return [] if "\\" in selector else _NAME.findall(selector)


def _names_of(nodes: list[Node]) -> set[str]:
    classes = {node.attrs.get("class") or "" for node in nodes}
    return {f"#{node.id}".lower() for node in nodes} | {f".{name}" for name in " ".join(classes).lower().split()}


def _matches(root: Node, rule: _Rule) -> list[Node]:
    try:
        return root.css(rule.selector)
    except SelectolaxError:  # as a browser does with a selector that it doesn't know
        return []


def _rules(sheets: list[Node]) -> Iterator[_Rule]:
    order = 0
    for sheet in sheets:
        media = (sheet.attributes.get("media") or "").strip().lower()
        if media == "print" or (sheet.parent is not None and sheet.parent.tag == "noscript"):
            continue
        for conditions, selectors, body in _blocks(sheet.text()):
            if any("print" in condition or "keyframes" in condition for condition in conditions):
                continue
            always = media in _ON_ANY_SCREEN and not conditions
            for name, value, important in _DECLARATION.findall(body):
                hiding = value.lower() in ("none", "hidden", "collapse")
                order += 1
                for selector in split_list(selectors) if always or not hiding else ():
                    if not _PSEUDO_ELEMENT.search(selector):
                        yield _Rule(selector, name.lower(), hiding, (bool(important), *_specificity(selector), order))


def _blocks(sheet: str) -> Iterator[tuple[list[str], str, str]]:
    """Each innermost block, as the preludes around it, its selectors and its declarations."""
    preludes: list[str] = []
    pieces = _BRACE.split(_COMMENT.sub("", sheet))
    for before, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            preludes.append(before.rpartition(";")[2].strip())
        elif preludes:
            selectors = preludes.pop()
            if "display" in before or "visibility" in before:
                yield preludes[-8:], selectors, before


def _specificity(selector: str) -> tuple[int, int, int]:
    tags = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))
    return selector.count("#"), sum(map(selector.count, ".[:")), tags
