"""A data contract: what must hold for a run's rows before they land."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from driftkit.spec.base import Duration, Invalid, Model, Share
from driftkit.spec.navigation import Column

Severity = Literal["error", "warn"]


def _bound(value: object) -> object:
    """Quoted or not, a bound is the same number or date."""
    if not isinstance(value, str):
        return value
    for parse in (int, float, date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(value.strip())
        except ValueError:
            continue
    raise ValueError(f"{value} is neither a number nor a date; write it like 1200.5 or 2026-01-31")


Bound = Annotated[int | float | date | datetime, BeforeValidator(_bound, json_schema_input_type=float | str)]


class Freshness(Model):
    """How long ago the last run may have landed."""

    warn_after: Duration | None = None
    """Warn when it is older than this, such as `26h`."""
    error_after: Duration | None = None
    """Fail when it is older than this, such as `3d`."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if not (self.warn_after or self.error_after):
            raise ValueError("no age is given; add warn_after or error_after")
        if self.warn_after and self.error_after and self.warn_after >= self.error_after:
            raise Invalid("the warning would come no sooner than the error; shorten it", "warn_after")
        return self

    def status(self, age: timedelta | None) -> Literal["pass", "warn", "error"]:
        """`age` is None for a table that has never landed."""
        if self.error_after and (age is None or age > self.error_after):
            return "error"
        return "warn" if self.warn_after and (age is None or age > self.warn_after) else "pass"


class RowCount(Model):
    """How many rows a run may have."""

    min: int | None = Field(default=None, ge=0)
    """The fewest."""
    max: int | None = Field(default=None, ge=0)
    """The most."""
    max_drop: Share | None = None
    """The largest fall from the rows that landed before, such as `50%`."""
    severity: Severity = "error"
    """An `error` holds the run; a `warn` lets it land."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Invalid(f"{self.min} is above max ({self.max}); swap them", "min")
        return self


class Shift(Model):
    """How far a column's distribution may move from the landed rows."""

    psi: float | None = Field(default=None, gt=0)
    """The largest population stability index. 0.25 is commonly read as a major shift."""
    ks: float | None = Field(default=None, gt=0, le=1)
    """The largest Kolmogorov-Smirnov distance, for numbers and dates."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.psi is None and self.ks is None:
            raise ValueError("no limit is given; add psi: 0.25 or ks: 0.3")
        return self


class ColumnContract(Model):
    """What must hold for one field. For a `many` field, values are its items, and an empty list is null."""

    min: Bound | None = None
    """The lowest number or earliest date."""
    max: Bound | None = None
    """The highest number or latest date."""
    max_nulls: Share | None = None
    """The largest share of rows without a value, such as `30%`."""
    unique: bool = False
    """No value occurs twice in a run."""
    accepted_values: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The only values allowed."""
    references: Column | None = None
    """Every value has landed in this column: `table.field` or `source.table.field`."""
    max_shift: Shift | None = None
    """How far its distribution may move from the landed rows."""
    severity: Severity = "error"
    """An `error` holds the run; a `warn` lets it land."""


class Rule(Model):
    """A DuckDB expression that no row may make false. A null result passes."""

    sql: str = Field(min_length=1)
    """The expression, such as `paid <= billed`."""
    name: str | None = None
    """What to call its check."""
    severity: Severity = "error"
    """An `error` holds the run; a `warn` lets it land."""


def _rule(value: object) -> object:
    return {"sql": value} if isinstance(value, str) else value


def _expectation(value: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    if len(value) != 1:
        raise ValueError("an item names one expectation; start the next with a dash")
    [(name, arguments)] = value.items()
    if arguments.get("severity", "error") not in ("error", "warn"):
        raise Invalid("this is not a severity; write error or warn", name, "severity")
    return value


class Contract(Model):
    """What must hold for a run's rows. A failed check of severity `error` holds the run."""

    description: str = ""
    """What the contract is for."""
    owner: str | None = None
    """Who answers for the data: `team:finance`, or an email address."""
    freshness: Freshness | None = None
    """How long ago the last run may have landed."""
    row_count: RowCount | None = None
    """How many rows a run may have."""
    columns: dict[str, ColumnContract] = {}
    """Checks by field."""
    rules: tuple[Annotated[Rule, BeforeValidator(_rule, json_schema_input_type=str | Rule)], ...] = ()
    """DuckDB expressions that hold for each row, evaluated without file or network access."""
    expectations: tuple[Annotated[dict[str, dict[str, Any]], AfterValidator(_expectation)], ...] = ()
    """Great Expectations expectations by their own names, each with its arguments and an optional `severity`."""
    new_columns: Literal["ignore", "warn", "error"] = "ignore"
    """What to do when the page shows a column that it didn't before."""
    max_misfits: int = Field(default=0, ge=0)
    """How many values may fail to fit their type. They land as null, and their text is kept."""
