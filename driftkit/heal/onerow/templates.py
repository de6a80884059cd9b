"""Tell apart the templates that a batch of pages is built from, since each needs selectors of its own."""

from collections.abc import Sequence

from driftkit.document import Document
from driftkit.spec import Selector

ONE_TEMPLATE = 0.6  # Records of one template share more of their markup than this, whatever they leave out.


def like_first(documents: Sequence[Document]) -> list[Document]:
    """The pages that share the first one's template, itself included."""
    if len(documents) == 1 or any(document.kind != "html" for document in documents):
        return [document for document in documents if document.kind == documents[0].kind]
    first, *others = map(_markup, documents)
    shares = (len(first & other) / max(len(first), len(other)) for other in others)
    return [
        documents[0],
        *(document for document, share in zip(documents[1:], shares, strict=True) if share >= ONE_TEMPLATE),
    ]


def read_like_first(documents: Sequence[Document], selectors: Sequence[Selector]) -> list[Document]:
    """The pages on which the same of these required selectors match as on the first.

    A menu and a footer can outweigh all that two templates differ in. A page that only lacks a value isn't set
    apart: it, or the first page, must have markup in its place.
    """
    if documents[0].kind != "html":
        return list(documents)
    groups: dict[tuple[bool, ...], list[Document]] = {}
    for document in documents:
        groups.setdefault(tuple(bool(document.select(selector)) for selector in selectors), []).append(document)
    (own, alike), *others = groups.items()
    for found, group in others:
        fuller, emptier = (alike, group) if sum(own) >= sum(found) else (group, alike)
        if not set.intersection(*map(_markup, emptier)).difference(*map(_markup, fuller)):
            alike = alike + group
    return alike


def _markup(document: Document) -> set[tuple[str | None, ...]]:
    """Each kind of element, by its parent's tag, its own, and its first class."""
    nodes = document.root.css("body, body *")
    return {
        (node.parent.tag if node.parent else None, node.tag, *(node.attrs.get("class") or "").split()[:1])
        for node in nodes
    } or {()}
