"""Redacted pages and findings that let a person judge a heal, and a replay repeat it."""

from driftkit.evidence.archive import Archive, DamagedEvidence, Pruned
from driftkit.evidence.bundle import Assertion, Bundle, Exhibit, Snapshot, Witness
from driftkit.evidence.diff import Piece, dom_diff
from driftkit.evidence.view import outlined

__all__ = [
    "Archive",
    "Assertion",
    "Bundle",
    "DamagedEvidence",
    "Exhibit",
    "Piece",
    "Pruned",
    "Snapshot",
    "Witness",
    "dom_diff",
    "outlined",
]
