"""A simulated campaign: daily builds over all three portals while they keep changing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from driftkit_testbench.bench import Bench
from driftkit_testbench.design import Design
from driftkit_testbench.mutations import MUTATIONS
from driftkit_testbench.scoring.changes import change_visibly
from driftkit_testbench.scoring.day import Judged, work_day
from driftkit_testbench.scoring.protocol import Tool
from driftkit_testbench.scoring.trials import PORTAL_OF, QUIET_DAYS

CHANGES_PER_DAY = 0.5  # 45 changes in 90 days
ADVERSARIAL_SHARE = 1 / 3
ADVERSARIAL_DAYS = 2  # some can't be repaired, so the portal takes each one back; benign changes stay and pile up
FRESH_ROWS_SHARE = 0.1  # of days on which a portal lists none of the last day's records


@dataclass(frozen=True)
class Entry:
    """One table on one day."""

    day: int
    judged: Judged
    change: str | None
    """The mutation made that day."""
    unchanged: bool
    """The table looked as it did the day before, and that day's run was accepted: a hold now is a false alarm."""


def run_campaign(tool: Tool, project: Path, seed: int, days: int, policy: str) -> Iterator[Entry]:
    dice = Random(f"campaign:{seed}")
    later = range(QUIET_DAYS, days)
    change_days = set(dice.sample(later, min(len(later), int(days * CHANGES_PER_DAY))))
    withdrawals: dict[str, tuple[int, Design]] = {}
    settled: dict[str, Design | None] = {}
    with Bench(seed) as bench:
        bench.write_project(project, approve=policy)
        for day in range(days):
            for table, (due, design) in list(withdrawals.items()):
                if due == day:
                    bench.site_of(table).designs[table] = design
                    del withdrawals[table]
            fresh = {name for name in bench.sites if day >= QUIET_DAYS and dice.random() < FRESH_ROWS_SHARE}
            fresh -= {PORTAL_OF[table].name for table in withdrawals}
            for name, site in bench.sites.items() if day else ():
                site.advance(overlap=name not in fresh)
            changes: dict[str, str] = {}
            if day in change_days:
                table, name, before = _change(bench, dice, [t for t in PORTAL_OF if t not in withdrawals], fresh)
                changes[table] = name
                if not MUTATIONS[name].benign:
                    withdrawals[table] = day + ADVERSARIAL_DAYS, before
            for table, judged in work_day(bench, tool, project, list(PORTAL_OF)).items():
                design = bench.site_of(table).designs[table]
                yield Entry(day, judged, changes.get(table), settled.get(table, design) == design)
                settled[table] = design if judged.accepted else None


def _change(bench: Bench, dice: Random, tables: list[str], fresh: set[str]) -> tuple[str, str, Design]:
    """Make one visible change. One that only earlier records can give away isn't made on a day without any."""
    benign = dice.random() >= ADVERSARIAL_SHARE
    while True:
        table = dice.choice(tables)
        site, chosen = bench.site_of(table), dice.choice([each for each in MUTATIONS.values() if each.benign is benign])
        before = site.designs[table]
        detectable = not (chosen.needs_overlap and site.portal.name in fresh)
        if detectable and change_visibly(site, table, [chosen.name], dice.randrange(10_000)):
            return table, chosen.name, before
