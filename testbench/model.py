"""What a portal is: its attributes, its tables and a rule that gives its records for any seed and day."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from random import Random
from typing import Literal

from driftkit_testbench.design import Column, Design, Place

Value = str | int | Decimal | date | tuple[str, ...] | None
Record = Mapping[str, Value]
Kind = Literal["text", "status", "money", "integer", "date", "list"]


class BenchError(Exception):
    """The bench was asked for something that it doesn't have, or a tool broke the protocol."""


@dataclass(frozen=True)
class Attribute:
    """One fact about a record, whether or not any page shows it."""

    name: str
    kind: Kind
    wordings: tuple[str, ...]
    """Its usual label, then others that a redesign might choose."""
    german: str
    french: str
    decoy: str | None = None
    """Another attribute whose values would pass for this one's."""

    def label(self, language: str = "en") -> str:
        return {"de": self.german, "fr": self.french}.get(language, self.wordings[0])

    def column(self, place: Place = "facts", language: str = "en") -> Column:
        return Column(self.name, self.label(language), self.name.replace("_", "-"), place)


def attributes(*each: Attribute) -> dict[str, Attribute]:
    return {attribute.name: attribute for attribute in each}


@dataclass(frozen=True)
class Table:
    """A list or a one-row page, as the portal's source file declares it."""

    name: str
    attributes: Mapping[str, Attribute]
    fields: tuple[str, ...]
    """The declared fields, key first. `link` is the address of the record's own page."""
    twins: tuple[tuple[str, str], ...]
    """Pairs of declared fields that are easily taken for each other."""
    design: Design


@dataclass(frozen=True)
class Portal:
    """A made-up site. It lists the records of the last `window` days, newest first."""

    name: str
    brand: str
    heading: str
    menu: tuple[str, ...]
    hue: int
    make: Callable[[Random, int, date, int], Record]
    """A record from its own dice, its serial number, its first day and its age in days. Keys end in the serial."""
    dated_by: str
    listing: Table
    detail: Table | None = None
    keeps_old_pages: bool = True
    window: int = 20
    page_size: int = 20

    @property
    def key(self) -> str:
        return self.listing.fields[0]

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in (self.listing, self.detail) if table}


def money(amount: float | Decimal) -> Decimal:
    return Decimal(amount).quantize(Decimal("0.01"))
