"""Give each field at most one candidate and each candidate at most one field, where "none" is an answer too."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

C = TypeVar("C", bound=Hashable)


@dataclass(frozen=True)
class Choice(Generic[C]):
    """A field's part in the best assignment."""

    candidate: C | None
    margin: float
    """How much worse the best assignment is in which this field gets anything else, or nothing."""


def assign(scores: Mapping[str, Mapping[C, float]]) -> dict[str, Choice[C]]:
    """Maximise the sum of scores. Having no candidate scores 0, so only positive scores can win."""
    best, total = best_assignment(scores)
    choices: dict[str, Choice[C]] = {}
    for name in scores:
        if name not in best:
            choices[name] = Choice(None, 0.0)
            continue
        without = {**scores, name: {c: score for c, score in scores[name].items() if c != best[name]}}
        choices[name] = Choice(best[name], total - best_assignment(without)[1])
    return choices


def best_assignment(scores: Mapping[str, Mapping[C, float]]) -> tuple[dict[str, C], float]:
    """The best assignment and its total score.

    Shortest augmenting paths over the few positive scores: importing scipy for its dense solver would take
    longer than a whole heal.
    """
    options = {name: {c: score for c, score in row.items() if score > 0} for name, row in scores.items()}
    owner: dict[C, str] = {}
    for newcomer in options:
        gain, came_from = {newcomer: 0.0}, dict[str, tuple[str, C]]()
        queue, best_gain = [newcomer], 0.0
        last: tuple[str, C | None] = (newcomer, None)
        while queue:
            name = queue.pop(0)
            if gain[name] > best_gain:
                best_gain, last = gain[name], (name, None)
            for candidate, score in options[name].items():
                holder, reached = owner.get(candidate), gain[name] + score
                if holder is None:
                    if reached > best_gain:
                        best_gain, last = reached, (name, candidate)
                elif holder != name and reached - options[holder][candidate] > gain.get(holder, -inf) + 1e-9:
                    gain[holder], came_from[holder] = reached - options[holder][candidate], (name, candidate)
                    queue.append(holder)
        name, taken = last
        if taken is not None:
            owner[taken] = name
        while name != newcomer:
            name, taken = came_from[name]
            owner[taken] = name
    return {name: c for c, name in owner.items()}, sum(options[name][c] for c, name in owner.items())
