"""Assign all of a table's fields to one sheet's columns at once, and say what that means for each field."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from driftkit.heal.assign import Bond, Choice, assign
from driftkit.heal.lists.brief import Brief
from driftkit.heal.lists.columns import candidates, wanted_attributes
from driftkit.heal.lists.doubts import Doubt, incumbent_of
from driftkit.heal.lists.evidence import SAME_LABEL, Evidence, Match
from driftkit.heal.lists.labels import spaced
from driftkit.heal.lists.precedent import Habit, Signal
from driftkit.heal.lists.sheet import Column, Sheet
from driftkit.heal.model import Alternative
from driftkit.heal.onerow.model import Finding
from driftkit.heal.selectors import Example, write_selector
from driftkit.heal.words import label_key
from driftkit.spec import Selector

MARGIN = 2.0  # log-odds by which a winner must lead both its runner-up and "no column"
INCUMBENT = 4.0  # for a selector that nothing grave is known against
DECLARED = 30.0  # for one that is taken at its word, so that no other field takes its column
SURE = 8.0  # beyond this, more evidence for a field says nothing more about the rows
HABITS = 3  # a field's habits repeat one another, so together they count as this many at most
USURPED = 1.2  # by which a new column's values must fit better to cast doubt on a label
SAME_ELEMENT = 2.0
UNLIKELY = 0.001  # the chance below which an optional field isn't just absent from every row
EXAMPLES = 12
MOST_ALTERNATIVES = 4
MOST_CONFIDENT = 0.99


class Solution:
    """The best reading of one sheet."""

    def __init__(self, brief: Brief, sheet: Sheet) -> None:
        self.brief, self.sheet = brief, sheet
        self.incumbents = {name: incumbent_of(name, sheet, brief) for name in brief.fields}
        self._canonical: dict[object, Column] = {}

    @cached_property
    def is_plain(self) -> bool:
        """Whether every field is taken at its word, so that there is nothing to weigh."""
        return all(each.is_baseline and each.doubt is None for each in self.incumbents.values())

    @cached_property
    def evidence(self) -> Evidence:
        brief, columns = self.brief, {}
        attributes = wanted_attributes(
            any(spec.type == "url" for spec in brief.fields.values()),
            [known.attribute for name in brief.fields for known in brief.prints_of(name)]
            + [each.column.attribute for each in self.incumbents.values() if each.column],
        )
        for many in {spec.many for spec in brief.fields.values()}:
            names = [name for name, spec in brief.fields.items() if spec.many == many]
            present = [column.selector for name in names if (column := self.incumbents[name].column)]
            columns.update(dict.fromkeys(names, candidates(self.sheet, attributes, many, present)))
        return Evidence(brief, self.sheet, {name: columns[name] for name in brief.fields})

    @cached_property
    def _options(self) -> dict[str, dict[Hashable, Match]]:
        """Each field's matches, by what they would take from the other fields."""
        options: dict[str, dict[Hashable, Match]] = {}
        for name, matches in self.evidence.matches.items():
            kept = options[name] = {}
            for match in sorted(matches, key=self._score, reverse=True):
                # A cell and its parts are one answer in several cuts, not rivals.
                if not any(_are_cuts(match, other) for other in kept.values()):
                    kept.setdefault(self._claim(match), match)
        return options

    def _claim(self, match: Match) -> Hashable:
        spec, column = self.brief.fields[match.name], match.column
        if spec.type != "string" and not spec.many:
            column = self._canonical.setdefault((tuple(match.series.values), column.fingerprint.label), column)
        own = self.brief.selectors_of(match.name)[:1]
        shares = own and any(
            self.brief.selectors_of(name)[:1] == own for name in self.brief.fields if name != match.name
        )
        return column, match.name if shares or spec.clean else None

    def _is_present(self, match: Match) -> bool:
        present = self.incumbents[match.name].column
        return present is not None and present.selector in (match.column.selector, *match.column.others)

    def _score(self, match: Match) -> float:
        each = self.incumbents[match.name]
        if not self._is_present(match) or (each.doubt and each.doubt.grave) or match.name in self._swapped:
            return match.score
        return match.score + (DECLARED if each.is_baseline else INCUMBENT)

    @cached_property
    def _swapped(self) -> set[str]:
        return {name for name in self.evidence.swapped if not self.incumbents[name].is_baseline}

    @cached_property
    def _habits(self) -> dict[Habit, float]:
        """Each habit among the list's fields, with the share of its weight that counts."""
        habits = [habit for habit in self.brief.precedent.habits if set(habit.fields) <= set(self.brief.fields)]
        counts = Counter(name for habit in habits for name in habit.fields)
        return {habit: min(1.0, HABITS / min(counts[name] for name in habit.fields)) for habit in habits}

    def _test(self, habit: Habit, claims: Sequence[Hashable]) -> Signal | None:
        matches = [self._options[name][claim] for name, claim in zip(habit.fields, claims, strict=True)]
        signal = habit.test(*(match.series for match in matches))
        return None if signal and signal.weight < 0 and all(match.is_proved for match in matches) else signal

    def _bond(self, habit: Habit, share: float) -> Bond[Hashable]:
        @cache
        def score(claims: tuple[Hashable, ...]) -> float:
            signal = self._test(habit, claims)
            return share * signal.weight if signal else 0.0

        return Bond(habit.fields, score)

    def _anchors(self) -> list[Bond[Hashable]]:
        """A link or other attribute tends to stay on the element whose text another field reads."""
        prints = {name: known for name in self.brief.fields if (known := self.brief.print_of(name)).count}

        def bond(names: tuple[str, str]) -> Bond[Hashable]:
            def score(claims: tuple[Hashable, ...]) -> float:
                inner, outer = (self._options[name][claim].column for name, claim in zip(names, claims, strict=True))
                return SAME_ELEMENT * (outer.holds(inner) or inner.holds(outer))

            return Bond(names, score)

        return [
            bond((name, other))
            for name, known in prints.items()
            for other, text in prints.items()
            if known.attribute and not text.attribute and known.place == text.place
            if text.path == known.path[: len(text.path)] and len(known.path) - len(text.path) <= 1
        ]

    @cached_property
    def choices(self) -> dict[str, Choice[Hashable]]:
        scores = {
            name: {claim: self._score(match) for claim, match in options.items()}
            for name, options in self._options.items()
        }
        return assign(scores, [self._bond(habit, share) for habit, share in self._habits.items()] + self._anchors())

    def winner(self, name: str) -> Match | None:
        choice = self.choices[name]
        return self._options[name][choice.candidate] if choice.margin >= MARGIN else None

    def _usurped(self, match: Match) -> Match | None:
        """A new column whose values are more like the field's than the winner's are, whatever the labels claim.

        A decoy that takes over a label leaves no other trace when no row has landed before.
        """
        if not match.column.flat or (match.agreement and match.agreement.confirms):
            return None
        claims = {name: choice.candidate for name, choice in self.choices.items()}

        def likeness(claim: Hashable) -> float:
            own = sum(signal.weight for signal in self._options[match.name][claim].meaning)
            return own + sum(signal.weight for signal in self._habit_signals(match.name, {**claims, match.name: claim}))

        known = set(map(label_key, self.brief.labels))
        fresh = [
            claim
            for claim, other in self._options[match.name].items()
            if claim not in claims.values() and other.column.flat and not other.column.fingerprint.mixed
            if (label := other.column.fingerprint.label) and label_key(label) not in known
            if not any(self._options[n][c].column.holds(other.column) for n, c in claims.items() if c is not None)
        ]
        own = likeness(claims[match.name])
        for claim in sorted(fresh, key=likeness, reverse=True):
            other = self._options[match.name][claim]
            # Under a label that means the same, it only has to fit about as well.
            is_synonym = sum(signal.weight for signal in other.labelled) >= SAME_LABEL / 2
            if likeness(claim) > max(own + (-USURPED / 2 if is_synonym else USURPED), 0.0):
                return other
        return None

    @property
    def found(self) -> int:
        """How many fields have a column with values in it."""
        return sum(bool(match and match.column.flat) for match in map(self.winner, self.brief.fields))

    @property
    def strength(self) -> float:
        """How well the sheet explains the fields, in log-odds."""
        taken = (self._options[name][c.candidate] for name, c in self.choices.items() if c.candidate is not None)
        return sum(min(max(match.score, MARGIN / 2), SURE) for match in taken if match.column.flat)

    @property
    def is_unchanged(self) -> bool:
        """Whether every row landed before with the very same values, as those of a stale copy did."""
        witnesses = self.evidence.witnesses
        heard = [match.agreement for match in map(self.winner, self.brief.fields) if match and match.agreement]
        return bool(witnesses and len(witnesses.places) == len(self.sheet.rows)) and all(
            a.same == a.rows for a in heard
        )

    def finding(self, name: str) -> Finding:
        each = self.incumbents[name]
        old = each.column.selector if each.column else None
        intact = Finding(old, label=each.column.fingerprint.label if each.column else None)
        if each.is_baseline and each.doubt is None:
            return intact
        doubt = each.doubt
        if name in self._swapped:
            doubt = Doubt(f"{old} now reads what another field had for the same keys")
        match = self.winner(name)
        if match is not None and (other := self._usurped(match)):
            why = f"{_named(match)} claims to be it, but the values of {_named(other)} fit at least as well"
            return self._unresolved(name, old, doubt.words if doubt else "the records have a new column", why)
        if match is not None and self._is_present(match):
            if doubt is None or not doubt.grave or match.is_proved:
                return intact
        elif each.column is not None and not (doubt and doubt.grave):
            if match is None or not self._outweighs(match):
                lost = self._loss(name, each.column)
                return self._unresolved(name, old, lost) if lost else intact
        cause = doubt.words if doubt else f"another column fits {name} better than {old} does"
        if match is None:
            return self._unresolved(name, old, cause)
        selector = old if old and self._is_present(match) else self._write(match)
        if self.brief.refuses(name, selector):
            return self._unresolved(name, old, cause, f"the best candidate, {selector}, was discarded")
        return Finding(
            selector,
            healed=True,
            old=old,
            cause=cause,
            rung=match.rung,
            confidence=confidence_of(self.choices[name].margin),
            signals=self._signals(match),
            label=match.column.fingerprint.label,
            alternatives=self._alternatives(name, match),
        )

    def _outweighs(self, match: Match) -> bool:
        """Whether a winner may replace a selector that nothing grave is known against."""
        each = self.incumbents[match.name]
        if not match.column.flat:
            return False
        if each.is_baseline:  # An optional field that has never been seen: only its label can say that this is it.
            return sum(signal.weight for signal in match.labelled) >= SAME_LABEL / 2
        if each.column and not each.column.flat:
            return self._is_new_here(match.column) or match.rung == "accessibility"
        return (
            each.doubt is not None
            or bool(match.agreement and match.agreement.confirms)
            or match.rung == "accessibility"
        )

    def _is_new_here(self, column: Column) -> bool:
        records, found = self.brief.records, self.sheet.fingerprint
        return records is None or not set(found.markup) <= set(records.markup) or found.labels != records.labels

    def _loss(self, name: str, column: Column) -> str | None:
        """Why a selector that nothing has replaced can't stay either, if it can't."""
        if self.incumbents[name].is_baseline:
            return None
        known, found = self.brief.print_of(name), self.sheet.fingerprint
        if column.flat:
            for other in self.brief.fields:
                match = self.winner(other)
                is_there = match is not None and column.selector in (match.column.selector, *match.column.others)
                if is_there and match and other != name and not self._is_present(match):
                    return f"{column.selector} now reads {other}"
            return None
        if any(node is not None for node in column.nodes) or not known.count or not self._is_new_here(column):
            return None
        if found.headed and known.label and label_key(known.label) not in map(label_key, found.labels):
            return f'the column "{known.label}" is gone'
        is_doubtful = self.choices[name].candidate is not None or (1 - known.filled) ** len(column.texts) < UNLIKELY
        return f"{column.selector} matches nothing, and the records are built differently" if is_doubtful else None

    def _unresolved(self, name: str, old: Selector | None, cause: str, why: str = "") -> Finding:
        choice, options = self.choices[name], self._options[name]
        if why:
            pass
        elif choice.candidate is None:
            why = "no column fits it"
        elif choice.rival is None:
            why = f"too little speaks for {_named(options[choice.candidate])}"
        else:
            why = f"{_named(options[choice.candidate])} and {_named(options[choice.rival])} fit it about equally"
        return Finding(
            None, old=old, cause=cause, reason=f"{cause}; {why}", alternatives=self._alternatives(name, None)
        )

    def _habit_signals(self, name: str, claims: Mapping[str, Hashable | None]) -> Iterator[Signal]:
        for habit, share in self._habits.items():
            own = [claims[field] for field in habit.fields]
            if name in habit.fields and None not in own and (signal := self._test(habit, own)):
                yield Signal(share * signal.weight, signal.words)

    def _signals(self, match: Match) -> tuple[str, ...]:
        claims = {name: choice.candidate for name, choice in self.choices.items()}
        signals = [*match.signals, *self._habit_signals(match.name, claims)]
        signals.sort(key=lambda signal: -signal.weight)
        return tuple(s.words if s.weight > 0 else f"against: {s.words}" for s in signals if abs(s.weight) >= 0.3)

    def _alternatives(self, name: str, winner: Match | None) -> tuple[Alternative, ...]:
        rival = self._options[name].get(self.choices[name].rival)
        others = [match for match in self._options[name].values() if match is not winner and match.column.flat]
        others.sort(key=lambda match: winner is None or match is not rival)
        found = (
            Alternative(selector=m.column.selector, label=m.column.fingerprint.label, score=confidence_of(m.score))
            for m in others
        )
        return tuple(each for each in found if not self.brief.refuses(name, each.selector))[:MOST_ALTERNATIVES]

    def _write(self, match: Match) -> Selector:
        """The most readable selector for a column, or else the one that it was drafted with."""
        column, sheet = match.column, self.sheet
        drafted = column.selector
        if column.many or drafted.kind != "css" or drafted.text.startswith("+") or drafted.text.endswith("::text"):
            return drafted
        empty = [place for place, node in enumerate(column.nodes) if node is None]
        filled = [place for place, node in enumerate(column.nodes) if node is not None]
        examples = [
            Example(sheet.owners[place], sheet.rows[place], [node] if (node := column.nodes[place]) else [])
            for place in spaced(filled, EXAMPLES) + spaced(empty, EXAMPLES // 4)
        ]
        label = column.fingerprint.label
        written = write_selector(examples, column.attribute, label=label, hint=match.name)
        if written is None or sheet.column(written).texts != column.texts:
            return drafted
        return written if sheet.column(written).fingerprint.label == label else drafted


def confidence_of(margin: float) -> float:
    return round(min(MOST_CONFIDENT, 1 / (1 + math.exp(-max(margin, -20.0)))), 3)


def _are_cuts(one: Match, other: Match) -> bool:
    left, right = one.column, other.column
    if left.fingerprint.label != right.fingerprint.label and not left.attribute:
        return False
    return left.holds(right) or right.holds(left)


def _named(match: Match) -> str:
    label = match.column.fingerprint.label
    return f'the column "{label}"' if label else str(match.column.selector)
