"""Score the healer for lists on folders of cases."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from driftkit.pipeline.memory import TableMemory
from tools.lists.cases import ListCase, load
from tools.lists.timing import compare, later_pages
from tools.lists.trials import Landed, Outcome, land, outcomes

CONFIDENCE_BANDS = (0, 0.95, 0.99, 1)


def as_it_happened(case: ListCase) -> Iterator[Outcome]:
    return outcomes(case, land(case))


def scrambled(case: ListCase) -> Iterator[Outcome]:
    if strangers := land(case).as_strangers(case):
        yield from outcomes(case.shuffled(seed=0), strangers)


def deleted(case: ListCase) -> Iterator[Outcome]:
    landed = land(case)
    for name, stated in case.fields.items():
        if stated.get("after_selector") and not stated["removed"]:
            yield from outcomes(case.without(name), landed, [name])


def described(case: ListCase) -> Iterator[Outcome]:
    return outcomes(case, Landed(case.list_table(selectors=False), TableMemory(), None))


TRIALS: dict[str, Callable[[ListCase], Iterator[Outcome]]] = {
    "score": as_it_happened,
    "scrambled": scrambled,
    "deleted": deleted,
    "described": described,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.lists", description=__doc__)
    parser.add_argument(
        "command",
        choices=(*TRIALS, "time"),
        help="score: as they happened. scrambled: with the columns shuffled and no key in common. deleted: with each "
        "field's true element deleted in turn. described: from descriptions alone. time: beside Scrapling.",
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-v", dest="verbose", action="store_true", help="list each field that isn't right")
    options = parser.parse_args()
    cases = list(load(options.folders))
    if options.command == "time":
        compare(cases, options.verbose)
        later_pages(cases)
        return
    results = [outcome for case in cases for outcome in TRIALS[options.command](case)]
    counts = Counter(one.verdict for one in results)
    print(
        f"Of {len(results)} fields: {counts['right']} right, {counts['abstained']} abstained, {counts['wrong']} wrong"
    )
    for low, high in pairwise(CONFIDENCE_BANDS):
        band = [one for one in results if one.heal and low <= one.heal.confidence < high]
        print(f"  confidence {low} to {high}: {sum(one.verdict == 'right' for one in band)} of {len(band)} right")
    for one in results if options.verbose else ():
        if one.verdict == "wrong" or (one.verdict == "abstained" and options.command != "deleted"):
            print(f"  {one.name}: {one.verdict}, {one.detail}")


if __name__ == "__main__":
    main()
