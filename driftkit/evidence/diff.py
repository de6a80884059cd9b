"""A word-level diff of two snapshots' trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice
from typing import Literal

from driftkit.document import Node
from driftkit.evidence.bundle import Snapshot
from driftkit.evidence.markup import rows_after
from driftkit.evidence.view import Shown

MAX_WORDS = 6_000  # of each side; matching is quadratic at worst
CONTEXT = 12  # unchanged words on each side of a change
_STRUCTURE = ("id", "class", "role", "name", "aria-label", "colspan", "hidden")


@dataclass(frozen=True)
class Piece:
    kind: Literal["same", "removed", "added", "skipped"]
    text: str
    """Plain text, with a line break before each opening tag."""


def dom_diff(before: Snapshot, after: Snapshot) -> tuple[Piece, ...]:
    """A list is shown by its first row, and masked text as one word, so that the structure stands out."""
    old, new = _words(before), _words(after)
    pieces = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change != "equal":
            pieces += [Piece("removed", "".join(old[start:end])), Piece("added", "".join(new[new_start:new_end]))]
            continue
        head, tail = start + CONTEXT * (start + new_start > 0), end - CONTEXT * ((end, new_end) != (len(old), len(new)))
        if tail - head > CONTEXT:
            pieces += [Piece("same", "".join(old[start:head])), Piece("skipped", "\n…")]
            start = tail
        pieces.append(Piece("same", "".join(old[start:end])))
    return tuple(piece for piece in pieces if piece.text)


class _Outline(Shown):
    def __init__(self, snapshot: Snapshot) -> None:
        self._document = snapshot.document()
        super().__init__(self._document, snapshot)
        rows = self._document.select(snapshot.rows) if snapshot.rows else []
        self._dropped = rows_after(rows, 1)

    def skips(self, node: Node) -> bool:
        return node.mem_id in self._dropped or node.tag in ("head", "script", "style", "svg")

    def words(self) -> Iterator[str]:
        for event, node, tag in self.walk(self._document.root):
            if event == "text":
                words = self.text(node).split()
                yield from (f" {word}" for word in (["•••"] if words and self.is_masked(node) else words))
            elif event == "open":
                yield f"\n<{tag}"
                for name, value in self.attributes(node).items():
                    if name == "class":
                        yield from (f" .{each}" for each in value.split())
                    elif name in _STRUCTURE or name.startswith("data-"):
                        yield f' {name}="{value}"'
                yield ">"


def _words(snapshot: Snapshot) -> list[str]:
    words: list[str] = []
    for word in islice(_Outline(snapshot).words(), MAX_WORDS):
        # A bare ">" would be the commonest word by far, and matching slows with the square of that.
        if word == ">" and words[-1].startswith("\n"):
            words[-1] += word
        else:
            words.append(word)
    return words
