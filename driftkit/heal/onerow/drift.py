"""The check that every page gets: does the selector's match still stand under the same label?"""

from collections.abc import Sequence
from itertools import islice

from driftkit.document import Document, Node, label_of, lineage, text
from driftkit.heal.model import digest
from driftkit.heal.onerow.model import Trace
from driftkit.heal.words import label_key
from driftkit.spec import Field

LABEL_REACH = 3  # wrappers between a value and the words before it
LONGEST_LABEL = 60


def label_digest(label: str) -> str:
    return digest(label_key(label))[:8]


def mark_of(node: Node) -> str | None:
    """A digest of what labels the node: its marked-up label, "Label:" in its own text, or the words before it."""
    if label := label_of(node):
        return label_digest(label)
    head, colon, _ = text(node)[:LONGEST_LABEL].partition(":")
    if colon and head[:1].isalpha() and not head[-1].isdigit():
        return label_digest(head)
    for at in islice(lineage(node), LABEL_REACH):
        before = at.prev
        while before is not None:
            if not before.is_comment_node and label_key(words := text(before)[:LONGEST_LABEL]):
                return label_digest(words)
            before = before.prev
    return None


def drift_of(document: Document, field: Field, nodes: Sequence[Node], trace: Trace | None) -> str | None:
    """Why the selector's matches on this page may not be the field, in words; None if nothing suggests that."""
    if not nodes:
        return None if field.nullable else "its selector matches nothing"
    if trace is None or document.kind != "html":
        return None
    node = nodes[0]
    if trace.mark and mark_of(node) != trace.mark:
        now = label_of(node)
        was = f", not “{trace.label}”" if trace.label else ""
        return f"its match now stands under “{now}”{was}" if now else "its match no longer stands under its label"
    if trace.tag and node.tag != trace.tag:
        return f"its selector now matches a <{node.tag}>, not a <{trace.tag}>"
    return None
