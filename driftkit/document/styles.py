"""Marks the elements that a page's own `<style>` hides.

This is no full cascade. An element is hidden when an unconditional rule hides it and no rule that could outrank
that one shows it, so doubt leaves text visible.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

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
    """Importance and specificity."""

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(_names_in(_plain(self)))

    @cached_property
    def subject_needs(self) -> frozenset[str]:
        return frozenset(_names_in(_COMBINATOR.split(_plain(self))[-1]))


def mark_hidden(root: Node, sheets: list[Node]) -> None:
    rules = list(_rules(sheets))
    if not any(rule.hides for rule in rules):
        return
    present = _names_of(root.css("[class],[id]"))
    # Of two rules of one rank, the later wins.
    ranked = [((*rule.rank, order), rule) for order, rule in enumerate(rules) if rule.needs <= present]
    if len(ranked) > MAX_RULES:
        return
    hidden: dict[tuple[int, str], tuple[tuple[int, ...], Node]] = {}
    for rank, rule in sorted(each for each in ranked if each[1].hides):
        hidden.update({(node.mem_id, rule.property): (rank, node) for node in _matches(root, rule)})
    hidden_names = _names_of([node for _, node in hidden.values()])
    for rank, rule in ranked:
        if hidden and not rule.hides and rule.subject_needs <= hidden_names:
            for node in _matches(root, rule):
                key = (node.mem_id, rule.property)
                if key in hidden and hidden[key][0] < rank:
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
    for sheet in sheets:
        media = (sheet.attributes.get("media") or "").strip().lower()
        if media == "print" or (sheet.parent is not None and sheet.parent.tag == "noscript"):
            continue
        yield from _rules_in(sheet.text(), media in _ON_ANY_SCREEN)


@lru_cache(maxsize=256)
def _rules_in(sheet: str, on_any_screen: bool) -> tuple[_Rule, ...]:
    """A site's pages repeat the same sheets, and parsing them takes several times as long as the HTML."""
    rules = []
    for conditions, selectors, body in _blocks(sheet):
        if any("print" in condition or "keyframes" in condition for condition in conditions):
            continue
        for name, value, important in _DECLARATION.findall(body):
            hiding = value.lower() in ("none", "hidden", "collapse")
            for selector in split_list(selectors) if (on_any_screen and not conditions) or not hiding else ():
                if not _PSEUDO_ELEMENT.search(selector):
                    rules.append(_Rule(selector, name.lower(), hiding, (bool(important), *_specificity(selector))))
    return tuple(rules)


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
