"""What a mutation is, and the choices that several of them make."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from driftkit_testbench.design import Column, Design
from driftkit_testbench.model import BenchError, Table

Change = Callable[[Design, Table, Random], Design]
Option = TypeVar("Option")


class DoesNotApply(BenchError):
    """The mutation has nothing to work on, such as a pager on a one-row page."""


@dataclass(frozen=True)
class Mutation:
    """A class of change. A benign one leaves every field on the page and honestly labelled."""

    change: Change
    benign: bool
    needs_overlap: bool = False
    """The page is consistent in itself: only records seen before the change can give it away."""

    @property
    def name(self) -> str:
        return self.change.__name__

    @property
    def description(self) -> str:
        return self.change.__doc__ or ""


def require(condition: bool) -> None:
    if not condition:
        raise DoesNotApply


def pick(dice: Random, options: Iterable[Option]) -> Option:
    choices = list(options)
    require(bool(choices))
    return dice.choice(choices)


def twins(design: Design, table: Table, dice: Random) -> tuple[Column, Column]:
    pairs = ((design.showing(first), design.showing(second)) for first, second in table.twins)
    return pick(dice, ((first, second) for first, second in pairs if first and second))


def declared(design: Design, table: Table) -> list[Column]:
    """The columns of the declared fields, other than the key and the title."""
    columns = (design.showing(name) for name in table.fields[1:])
    return [column for column in columns if column and column.place != "title"]


def other_wording(column: Column, table: Table, dice: Random) -> str:
    return pick(dice, (wording for wording in table.attributes[column.shows].wordings if wording != column.label))
