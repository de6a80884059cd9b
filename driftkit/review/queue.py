"""The held runs that wait for a decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from driftkit.pipeline.report import RunReport
from driftkit.store import Store, StoredHeal, StoredRun

if TYPE_CHECKING:
    from driftkit.heal import Heal


@dataclass(frozen=True)
class Item:
    """Runs of one table that were held on the same heals, and so need one decision."""

    runs: tuple[StoredRun, ...]
    """The latest first."""

    @property
    def latest(self) -> StoredRun:
        return self.runs[0]


def queue(store: Store, table_id: str | None = None) -> list[Item]:
    """The latest first. A run that is held on anything but heals stands alone, since its trouble is in its rows."""
    groups: dict[object, list[StoredRun]] = {}
    for run in sorted(store.runs(table_id, "held"), key=lambda run: run.started_at, reverse=True):
        alike = run.heal_ids or not run.promotable
        name = (run.table_id, frozenset(run.heal_ids), _objections(run)) if alike else run.run_id
        groups.setdefault(name, []).append(run)
    return [Item(tuple(runs)) for runs in groups.values()]


def item_of(store: Store, run: StoredRun) -> Item:
    """The runs that a decision on this one decides: itself, and the earlier ones that were held on the same heals."""
    for item in queue(store, run.table_id):
        if any(each.run_id == run.run_id for each in item.runs):
            return Item(tuple(each for each in item.runs if each.started_at <= run.started_at))
    return Item((run,))


def _objections(run: StoredRun) -> object:
    """Promotable runs are alike only if nothing but their heals holds them; the others, if they lack the same."""
    if run.promotable:
        return run.reason
    report = report_of(run)
    return frozenset(name for name, each in (report.targets | report.fields).items() if each.status == "unresolved")


def report_of(run: StoredRun) -> RunReport:
    """What the run said of itself when it ended."""
    return RunReport.model_validate_json(run.report)


def heal_of(stored: StoredHeal) -> Heal:
    from driftkit.heal import Heal

    return Heal.model_validate_json(stored.event.detail)
