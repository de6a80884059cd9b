"""The values that a page states for machines: JSON-LD, embedded JSON, microdata and meta tags."""

import json
import re
from collections.abc import Iterator
from html import unescape
from itertools import chain, islice

from driftkit.document.base import Document
from driftkit.document.visible import Node, collapse, lineage, text

MAX_VALUES = 20_000  # an application's whole state can be embedded; what describes the page comes first
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def structured(document: Document) -> list[tuple[str, str]]:
    """Pairs of path and value, such as `("ld:Recipe.author.name", "A. Cook")`. Paths have no list indexes.

    A path starts with `ld:`, `meta:`, `item:` (microdata) or `json:`.
    """
    root = document.root
    found = chain(_scripts(root, "ld+json", "ld:"), _meta(root), _microdata(root), _scripts(root, "/json", "json:"))
    return list(islice(((path, value) for path, value in found if value), MAX_VALUES))


def _scripts(root: Node, kind: str, prefix: str) -> Iterator[tuple[str, str]]:
    for script in root.css(f'script[type*="{kind}" i]'):
        try:
            data = json.loads(script.text().strip().rstrip(";"), strict=False, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            continue  # only a hint for healing, and often malformed
        pending: list[tuple[str, object]] = [("", data)]
        while pending:
            path, value = pending.pop()
            if isinstance(value, dict):
                stated = value.get("@type")
                stated = stated[0] if isinstance(stated, list) and stated else stated
                path = path or (stated if isinstance(stated, str) and "@graph" not in value else "")
                for key, inner in reversed(value.items()):
                    if key not in ("@context", "@type"):
                        pending.append((path if key == "@graph" else f"{path}.{key}".lstrip("."), inner))
            elif isinstance(value, list):
                pending.extend((path, inner) for inner in reversed(value))
            elif isinstance(value, str):
                yield prefix + path, collapse(_TAG.sub(" ", unescape(value)))


def _meta(root: Node) -> Iterator[tuple[str, str]]:
    for node in root.css("meta[content]"):
        if name := node.attrs.get("property") or node.attrs.get("name"):
            yield f"meta:{name}", collapse(node.attrs.get("content") or "")
    if (title := root.css_first("head > title")) is not None:
        yield "meta:<title>", text(title)


def _microdata(root: Node) -> Iterator[tuple[str, str]]:
    for node in root.css("[itemprop]:not([itemscope])"):
        has = node.attributes
        path = [has["itemprop"] or ""]
        for scope in (at.attributes for at in lineage(node) if "itemscope" in at.attrs):
            path.append(scope.get("itemprop") or (scope.get("itemtype") or "").rpartition("/")[2])
            if "itemprop" not in scope:
                break
        value = has.get("content") or has.get("datetime") or text(node) or has.get("href") or has.get("src")
        yield "item:" + ".".join(filter(None, reversed(path))), collapse(value or "")
