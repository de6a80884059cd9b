"""The border between drift detection, which asks where fields went, and the healers, which answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from driftkit.document import Document
from driftkit.extract import Format, Selectors
from driftkit.heal.model import Alternative, Fingerprint, Rung, heal_id
from driftkit.heal.past import Past
from driftkit.spec import Selector, Table

Chooser = Callable[[str, Sequence[Alternative], Document], int | None]
"""Rung 5: given a target's name, its candidates and the page, the index of the right one, or None."""


@dataclass(frozen=True)
class Question:
    """Pages that seem to share a layout, and the targets that are in doubt on them."""

    documents: Sequence[Document]
    table: Table
    selectors: Selectors
    """The approved or declared selectors that fit best. Those of targets not in `doubts` are right."""
    doubts: Mapping[str, str]
    """Target to what is wrong with it, in words. Its old selector may still match, and may even still be right."""
    fingerprints: Mapping[str, Sequence[Fingerprint]]
    """For every target, how it looked in each approved layout, the latest first. Empty on a first run."""
    past: Past
    formats: Mapping[str, Format] = field(default_factory=dict)
    discarded: frozenset[str] = frozenset()

    def refuses(self, target: str, selector: Selector) -> bool:
        """Whether a reviewer has already turned this heal down."""
        return heal_id(self.table.id, target, selector) in self.discarded


@dataclass(frozen=True)
class Finding:
    """A healer's answer for one target. It quotes labels and counts, never values."""

    selector: Selector | None
    """None abstains. The old selector confirms that the target is intact."""
    rung: Rung = "structural"
    confidence: float = 0.0
    signals: tuple[str, ...] = ()
    """Why it won, or why nothing did, in words for a reviewer."""
    alternatives: tuple[Alternative, ...] = ()
    """The other candidates, best first."""
    label: str | None = None
    absent: bool = False
    """With no selector: nothing on the page resembles the target, as against several things that might be it."""
