"""Everything that is known of a field before its candidates are weighed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from statistics import fmean, median, pstdev
from typing import Any

from driftkit.extract import Format, readings
from driftkit.heal.onerow.candidates import Candidate, Sample
from driftkit.heal.onerow.model import Trace
from driftkit.heal.onerow.outline import words_of
from driftkit.heal.onerow.references import PageData, Reference
from driftkit.heal.shapes import shape_of
from driftkit.heal.words import label_key, stems, word_similarity, word_weight
from driftkit.spec import Field, Selector

PROFILED = 40  # past values that the look of a field's text is taken from
A_SEASON = 90  # days: new records are later than old ones, so dates may always be this far off

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Look:
    """What texts look like, whatever they say. Sizes are logarithms, so that differences are ratios."""

    size: float
    item_size: float
    count: float
    digits: float
    """The share of items that have a digit."""
    leading_digit: float
    capitals: float
    """The share of words that start with a capital."""
    sentences: float
    """The share of items that end as a sentence does."""

    @classmethod
    def of(cls, values: Sequence[Sequence[str]]) -> "Look":
        items = [item for value in values for item in value[:PROFILED]]
        words = [word for item in items[:8] for word in item.split(None, 12)[:12] if word[0].isalpha()]
        return cls(
            size=fmean([math.log(2 + sum(map(len, value))) for value in values]),
            item_size=math.log(2 + median(map(len, items))),
            count=fmean([math.log(len(value)) for value in values]),
            digits=fmean([bool(re.search(r"\d", item)) for item in items]),
            leading_digit=fmean([item.lstrip("▢☐•·-– ")[:1].isnumeric() for item in items]),
            capitals=fmean([word[0].isupper() for word in words]) if words else 0.0,
            sentences=fmean([item.rstrip("\"'”’»)")[-1:] in (".", "!", "?", "。") for item in items]),
        )


class Vocabulary:
    """How well a name or a few words say what a field is, given the stems that do and what each is worth."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = {stem: weight for stem, weight in weights.items() if weight > 0}
        self._total = sum(self._weights.values())
        self._scores: dict[str, float] = {}
        self._matches: dict[str, tuple[tuple[str, float], ...]] = {}

    def __call__(self, name: str) -> float:
        if name not in self._scores:
            best: dict[str, float] = {}
            for word in stems(name) if self._total else ():
                for stem, match in self._matching(word):
                    best[stem] = max(match, best.get(stem, 0))
            self._scores[name] = sum(self._weights[stem] * match for stem, match in best.items()) / (self._total or 1)
        return self._scores[name]

    def best(self, names: Sequence[str]) -> float:
        return max(map(self, names), default=0.0)

    def _matching(self, word: str) -> tuple[tuple[str, float], ...]:
        if word not in self._matches:
            self._matches[word] = tuple(
                (stem, match) for stem in self._weights if (match := word_similarity(stem, word))
            )
        return self._matches[word]


@dataclass(frozen=True, eq=False)
class Clues:
    """One field, its trace and its past, set against the sample pages."""

    name: str
    field: Field
    trace: Trace | None
    old: Selector | None
    sample: Sample
    data: Sequence[PageData]
    witnesses: Sequence[Row | None]
    """For each page, the row that landed for the same record."""
    past: Sequence[Any]
    """Some of the field's landed values, nulls too."""
    shared_stems: frozenset[str]
    """Stems that the descriptions of other fields have too, which can't tell this one from them."""
    locale: str | None
    format: Format | None

    @property
    def regime(self) -> str:
        """Which of the scorer's sets of weights applies."""
        if self.trace is None and self.look is None:
            return "first many" if self.field.many else "first"
        return "many" if self.field.many else "labelled" if self.label and self.is_short else "value"

    @property
    def is_short(self) -> bool:
        return self.look is None or self.look.size < math.log(120)

    @property
    def label(self) -> str | None:
        return (self.trace and self.trace.label) or self.field.label

    @property
    def is_text(self) -> bool:
        """Whether landed values are the page's text as it stood, and can be compared with it word by word."""
        return self.field.type == "string" and not self.field.clean

    @cached_property
    def description(self) -> str:
        return self.field.describe or self.name

    @cached_property
    def called(self) -> Vocabulary:
        """The words of the field's name."""
        return self._vocabulary(stems(self.name))

    @cached_property
    def told(self) -> Vocabulary:
        """The words of its description and label."""
        return self._vocabulary([*stems(self.description), *stems(self.label or "")])

    @cached_property
    def once_named(self) -> Vocabulary:
        """The words in its old element's names or, without a trace, in its old selector."""
        if self.trace:
            names = self.trace.names or self.trace.outer_names[:2]
        else:
            names = tuple(re.findall(r"(?<=[.#\"'=])[\w-]+", self.old.text)) if self.old else ()
        return self._vocabulary([stem for name in names for stem in stems(name) if len(stem) > 2][:12])

    def _vocabulary(self, words: Sequence[str]) -> Vocabulary:
        return Vocabulary({stem: word_weight(stem) * (0.25 if stem in self.shared_stems else 1) for stem in words})

    @cached_property
    def known(self) -> list[list[Reference]]:
        """For each page, what the field showed for the same record."""
        if self.field.volatile:
            return [[] for _ in self.witnesses]
        values = (row and row.get(self.name) for row in self.witnesses)
        return [[] if value in (None, [], "") else _references(value) for value in values]

    @cached_property
    def remembered(self) -> list[list[Reference]]:
        """For each page, what stands at the paths that held the field's value before."""
        paths = self.trace.data_paths if self.trace else ()
        return [data.at(paths, self.field.many) if paths else [] for data in self.data]

    @cached_property
    def stated(self) -> list[list[Reference]]:
        """For each page, what stands at the paths that the field's name or description points to."""
        return [data.described(self.name, self.description, self.field.many) for data in self.data]

    @cached_property
    def values(self) -> list[Any]:
        return [value for value in self.past if value not in (None, [], "")]

    @cached_property
    def past_texts(self) -> list[list[str]]:
        lists = (value if isinstance(value, list) else [value] for value in self.values[:PROFILED])
        return [items for value in lists if (items := [_shown(item) for item in value if item not in (None, "")])]

    @cached_property
    def look(self) -> Look | None:
        return Look.of(self.past_texts) if self.past_texts else None

    @cached_property
    def past_words(self) -> frozenset[str]:
        """The beginnings of past values' words, so that "mins" meets "minutes"."""
        texts = (item for value in self.past_texts for item in value)
        return frozenset(word[:3] for item in texts for word in words_of(item) if not word.isdigit())

    @cached_property
    def past_shapes(self) -> frozenset[str]:
        return frozenset(shape_of(item) for value in self.past_texts for item in value[:PROFILED])

    @cached_property
    def label_is_shown(self) -> bool:
        """Whether the old label still stands anywhere in the content."""
        key = label_key(self.label or "")
        outline = self.sample.outlines[0]
        runs = (outline.short_run(run) for run, box in enumerate(outline.run_boxes) if not box.surround)
        return bool(key) and any(label_key(run) == key for run in runs)

    def strangeness(self, values: Sequence[Any]) -> float:
        """From 0 to 1: how far typed values lie from the field's past ones, in that past's own spread."""
        old, new = (
            sorted(size for value in side if (size := _size(value)) is not None) for side in (self.values, values)
        )
        if not old or not new:
            return 0.0
        is_time = isinstance(self.values[0], date)
        spread = pstdev(old) + (A_SEASON if is_time else 0.3) * (1 + 2 / len(old))
        return min(abs(median(new) - median(old)) / spread, 4) / 4

    @cached_property
    def _read(self) -> dict[Candidate, list[Any] | None]:
        return {}

    def read(self, candidate: Candidate) -> list[Any] | None:
        """The candidate's typed value on each page, or None if its text isn't of the field's type or pattern."""
        if candidate not in self._read:
            self._read[candidate] = self._convert(candidate)
        return self._read[candidate]

    def _convert(self, candidate: Candidate) -> list[Any] | None:
        items = [spot.items(self.field) if spot else [] for spot in candidate.spots]
        flat = [item for page in items for item in page]
        options = [flat] if self.is_text or not flat else readings(flat, self.field, self.locale, self.format)
        if pattern := self.field.pattern:
            options = [option for option in options if all(_fits(pattern, value) for value in option)]
        if not options:
            return None
        return max((self._by_page(option, items) for option in options), key=self.agreements)

    def _by_page(self, flat: Sequence[Any], items: Sequence[Sequence[str]]) -> list[Any]:
        values = iter(flat)
        pages = [[next(values) for _ in page] for page in items]
        if self.field.many:
            return [[part for item in page for part in (item if isinstance(item, list) else [item])] for page in pages]
        return [page[0] if page else None for page in pages]

    def agreements(self, values: Sequence[Any]) -> int:
        return sum(
            bool(row) and row[self.name] == value
            for row, value in zip(self.witnesses, values, strict=True)
            if row and self.name in row
        )


def _fits(pattern: str, value: Any) -> bool:
    return not isinstance(value, str) or re.search(pattern, value) is not None


def _size(value: Any) -> float | None:
    """Days for a date; for a number, its order of magnitude."""
    if isinstance(value, date):
        return value.toordinal()
    return math.asinh(value) if isinstance(value, int | float | Decimal) else None


def _shown(value: Any) -> str:
    if isinstance(value, Decimal):
        return format(value.normalize(), "f")
    return value.isoformat() if isinstance(value, date | datetime) else str(value)


def _references(value: Any) -> list[Reference]:
    if isinstance(value, list):
        return [Reference(tuple(map(_shown, value)))]
    if isinstance(value, Decimal | float | int) and not isinstance(value, bool):
        return [Reference((text,)) for text in dict.fromkeys((_shown(value), f"{value:,.2f}", f"{value:.2f}"))]
    return [Reference((_shown(value),))]
