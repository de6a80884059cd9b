"""What healing remembers and reports: fingerprints, layouts, heals and memory. None of them holds row values."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from driftkit.extract import Selectors
from driftkit.spec import Selector

ROWS = "rows"
"""The name of the target that finds a table's records."""

Rung = Literal["cached", "accessibility", "semantic", "structural", "visual"]


def digest(*parts: object) -> str:
    """A short name for `parts` that is the same on every day and machine."""
    return hashlib.sha256("\x1f".join(map(str, parts)).encode("utf-8", "replace")).hexdigest()[:12]


def heal_id(table_id: str, target: str, selector: Selector) -> str:
    """The id of the heal that gives `target` this selector."""
    return digest(table_id, target, selector.kind, selector.text)


class Stored(BaseModel):
    """A value that is kept as JSON. Unknown keys are ignored, so an older release can read a newer one's state."""

    model_config = ConfigDict(frozen=True)


class Fingerprint(Stored):
    """What a target's matches looked like in one layout."""

    tag: str = ""
    attribute: str | None = None
    """The attribute that held the value, or None for text."""
    role: str | None = None
    label: str | None = None
    """The column header or label that all the matches stood under."""
    names: tuple[str, ...] = ()
    """Classes, ids and naming attributes that the matches and their nearest wrappers shared."""
    headings: tuple[str, ...] = ()
    """Digests of the headings that the matches stood under."""
    neighbours: tuple[str, ...] = ()
    """The other labels of the same record, in page order."""
    path: tuple[str, ...] = ()
    """Tags from the row (or the page's root) down to the match."""
    position: float | None = None
    """Where the match stood in its record, from 0 (first) to 1 (last)."""
    shapes: dict[str, float] = {}
    """The share of values with each shape; see `shapes.shape_of`."""
    filled: float = 1.0
    """The share of rows that had a value."""
    count: int = 0
    """How many values this was learnt from."""
    notes: dict[str, tuple[str, ...]] = {}
    """What else the one-row healer recognises a field by, such as the JSON-LD paths that held the same value."""


class Alternative(Stored):
    """A candidate that lost."""

    selector: Selector
    label: str | None = None
    score: float = 0.0


class Heal(Stored):
    """A proposal to read a target with a new selector."""

    id: str
    target: str
    """A field's name, "rows", or a control such as "navigate.next"."""
    cause: str
    old: Selector | None
    new: Selector
    rung: Rung
    confidence: float
    signals: tuple[str, ...] = ()
    runner_up: Alternative | None = None
    alternatives: tuple[Alternative, ...] = ()
    url: str = ""
    label: str | None = None
    first: bool = False
    """Resolved from `describe` alone, with nothing to compare with."""


class Layout(Stored):
    """One way in which a table's pages are built: a selector for each target, and what drift is checked against."""

    id: str
    rows: Selector | None = None
    fields: dict[str, Selector | None] = {}
    healed: dict[str, str] = {}
    """Target to heal id, for each selector that isn't the declared one."""
    unresolved: dict[str, str] = {}
    """Target to the reason why nothing on the page can be trusted to be it."""
    alternatives: dict[str, tuple[Alternative, ...]] = {}
    """For an unresolved target, the candidates that a reviewer can choose from."""
    fingerprints: dict[str, Fingerprint] = {}
    signature: str = ""
    """A digest of the labels that the records carry, by which like pages are recognised."""

    @cached_property
    def selectors(self) -> Selectors:
        return Selectors(rows=self.rows, fields=self.fields)

    @property
    def heal_ids(self) -> tuple[str, ...]:
        return tuple(self.healed.values())

    def selector(self, target: str) -> Selector | None:
        return self.rows if target == ROWS and target not in self.fields else self.fields.get(target)


class Memory(Stored):
    """What landed runs taught about one table."""

    layouts: tuple[Layout, ...] = ()
    """Approved layouts, the latest first."""
    declared: dict[str, Selector | None] = {}
    """Each target's selector in the YAML when it was learnt. Editing it supersedes that target's heals."""
    discarded: tuple[str, ...] = ()
    """Ids of the heals that a reviewer turned down."""


@dataclass(frozen=True)
class Resolution:
    """How to read a batch of pages."""

    layouts: tuple[Layout, ...]
    heals: tuple[Heal, ...]
    """Selectors in `layouts` that are not yet approved."""
    by_document: tuple[Layout, ...]
