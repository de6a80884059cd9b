"""How a table looks on a given day. A redesign is a new `Design`; the data never knows about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

Layout = Literal["table", "split", "grid", "cards", "terms", "pairs", "form", "tiles"]
Pager = Literal["next", "arrows", "older", "numbered", "more", "scroll"]
Place = Literal["title", "hero", "facts", "section"]
Hiding = Literal["attribute", "style", "class"]

LIST_LAYOUTS: tuple[Layout, ...] = ("table", "split", "grid", "cards")
ONE_ROW_LAYOUTS: tuple[Layout, ...] = ("terms", "pairs", "form", "tiles")


@dataclass(frozen=True)
class Column:
    """One slot of a record on the page. Its label and class need not tell the truth about what it shows."""

    shows: str
    label: str
    css: str
    place: Place = "facts"
    """On cards and one-row pages: `title` and `hero` values have no label, and a `section` has a heading."""
    hidden: Hiding | None = None
    factor: Decimal = Decimal(1)
    places: int = 2
    currency: str | None = None
    """Overrides the design's currency; empty for none."""
    struck: str | None = None
    """An attribute shown crossed out before the value."""
    offset: int = 0
    """Show the value of the record this many rows further down."""


@dataclass(frozen=True)
class Formats:
    """How dates and amounts are written."""

    date: str = "{m:02}/{d:02}/{y}"
    group: str = ","
    point: str = "."
    money: str = "{currency}{amount}"
    currency: str = "$"


@dataclass(frozen=True)
class Design:
    """Everything that a redesign can change about one table's pages."""

    layout: Layout
    columns: tuple[Column, ...]
    formats: Formats = Formats()
    naming: Literal["plain", "renamed", "hashed", "utility"] = "plain"
    salt: int = 0
    """Picks the class names of a naming other than `plain`, and the colours."""
    language: Literal["en", "de", "fr"] = "en"
    wrappers: int = 0
    pager: Pager = "next"
    grouped_header: bool = False
    sort_icons: bool = False
    checkboxes: bool = False
    totals: bool = False
    day_headings: bool = False
    omit_empty: bool = False
    mobile_copies: bool = False
    split_amounts: bool = False
    chips: bool = False
    banner: bool = False
    structured: Literal["none", "json-ld", "graph", "stale"] = "none"
    double: Literal["stale", "lookalike"] | None = None
    """A second block in the old markup, above the real one."""
    wall: Literal["maintenance", "login", "captcha"] | None = None
    variant: Design | None = None
    """The B side of an A/B test, served on every other page."""

    @property
    def one_row(self) -> bool:
        return self.layout in ONE_ROW_LAYOUTS

    def side(self, number: int) -> Design:
        """The design that page or record `number` is served in."""
        return self.variant if self.variant and number % 2 == 0 else self

    def showing(self, attribute: str) -> Column | None:
        return next((column for column in self.columns if column.shows == attribute and not column.hidden), None)

    def replacing(self, changes: dict[Column, tuple[Column, ...]]) -> Design:
        """Each given column gives way to none, one or several."""
        return replace(self, columns=tuple(new for old in self.columns for new in changes.get(old, (old,))))
