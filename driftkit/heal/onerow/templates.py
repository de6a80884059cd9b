"""Tell apart the templates that a batch of pages is built from, since each needs selectors of its own."""

from collections.abc import Sequence

from driftkit.document import Document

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


def _markup(document: Document) -> set[tuple[str | None, ...]]:
    """Each kind of element, by its parent's tag, its own, and its first class."""
    nodes = document.root.css("body, body *")
    return {
        (node.parent.tag if node.parent else None, node.tag, *(node.attrs.get("class") or "").split()[:1])
        for node in nodes
    } or {()}
