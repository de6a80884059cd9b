"""Promote, discard and revoke. Each changes the rows, the memory and the log in one transaction."""

import getpass
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from driftkit import notify
from driftkit.errors import InvalidCall, Refused
from driftkit.heal import ROWS
from driftkit.pipeline.memory import Lesson, TableMemory
from driftkit.pipeline.report import RunReport
from driftkit.review.queue import item_of, queue, report_of
from driftkit.spec import Project, Table
from driftkit.store import Change, Decision, Revocation, Store, StoredRun


@dataclass(frozen=True)
class Promotion:
    run: StoredRun
    change: Change


@dataclass(frozen=True)
class Discarded:
    runs: list[StoredRun]
    rejected: list[str]
    """The targets whose heals aren't proposed again."""
    spared: list[str]

    @property
    def consequences(self) -> list[str]:
        parts = (("Not proposed again", self.rejected), ("Left undecided, and may be proposed again", self.spared))
        return [f"{words}: the heals of {', '.join(targets)}." for words, targets in parts if targets]


def held_run(store: Store, name: str | None) -> StoredRun:
    """The run with this id, the latest held run of this table, or without a name the only one that waits."""
    if name and "." not in name:
        return store.run(name)
    items = [item for item in queue(store) if name in (None, item.latest.table_id)]
    if not items:
        raise InvalidCall(f"No run of {name} is held." if name else "No run is held.")
    if name is None and len(items) > 1:
        listed = "".join(f"\n  {item.latest.run_id}  {item.latest.table_id}" for item in items)
        raise InvalidCall(f"Several runs are held. Name one:{listed}")
    return items[0].latest


def promote(project: Project, store: Store, run_id: str, why: str = "", who: str | None = None) -> list[Promotion]:
    """Land a held run and the earlier ones that were held on the same heals, oldest first."""
    promotions = []
    for listed in _up_to(store, run_id):
        run, table = store.run(listed.run_id), table_of(project, listed.table_id)

        def teach(stored: str | None, run: StoredRun = run, table: Table = table) -> str:
            lesson = Lesson.model_validate_json(run.lesson)
            return TableMemory.load(stored, table).learn(table, lesson, promoted=True).dump()

        messages = notify.about_rows(project, table.id, run.run_id)
        change = store.promote(table, run.run_id, decision(who, why), teach, messages=messages)
        promotions.append(Promotion(run, change))
    store.refresh_views()
    notify.deliver(project, store, datetime.now(UTC))
    return promotions


def discard(
    store: Store, run_id: str, why: str = "", who: str | None = None, reject: Collection[str] = ()
) -> Discarded:
    """Drop a held run and the earlier ones that were held on the same heals.

    The heals of the targets in `reject`, or else those that the run was held for, aren't proposed again.
    """
    run = store.run(run_id)
    heals = Lesson.model_validate_json(run.lesson).heals if run.lesson else ()
    targets = list(dict.fromkeys(heal.target for heal in heals))
    if unknown := [name for name in reject if name not in targets]:
        choice = f"Choose from: {', '.join(targets)}" if targets else "It has no new heals"
        raise InvalidCall(f"Run {run_id} proposes no heal of {', '.join(unknown)}. {choice}.")
    rejected = reject or _blamed(report_of(run), targets)
    runs = _up_to(store, run_id)
    for each in runs:
        discard_run(store, each.run_id, decision(who, why), [h.id for h in heals if h.target not in rejected])
    store.refresh_views()
    return Discarded(runs, [t for t in targets if t in rejected], [t for t in targets if t not in rejected])


def _blamed(report: RunReport, healed: Sequence[str]) -> Sequence[str]:
    """A redesign brings many heals at once, and rejecting the right ones too would stop the table for good."""
    is_unresolved = any(each.status == "unresolved" for each in (report.targets | report.fields).values())
    if is_unresolved or any(each.passed is False for found in report.assertions.values() for each in found):
        return []
    return [target for target in healed if target in report.fields or target == ROWS] or healed


def discard_run(store: Store, run_id: str, decided: Decision, sparing: Collection[str] = ()) -> None:
    """Reject one run, and its pending heals but for those in `sparing`."""
    lesson = store.run(run_id).lesson

    def unteach(stored: str | None, rejected: tuple[str, ...]) -> str:
        heals = [heal for heal in Lesson.model_validate_json(lesson).heals if heal.id in rejected]
        return TableMemory.load(stored).discard(heals).dump()

    store.discard(run_id, decided, unteach, sparing=sparing)


def revoke(project: Project, store: Store, heal_id: str, why: str = "", who: str | None = None) -> Revocation:
    """Withdraw an approved heal, and every row version that was written under it."""
    table = table_of(project, store.heal(heal_id).table_id)
    undone = store.revoke(
        table, heal_id, decision(who, why), lambda stored: TableMemory.load(stored, table).withdraw(heal_id).dump()
    )
    store.refresh_views()
    return undone


def _up_to(store: Store, run_id: str) -> list[StoredRun]:
    return list(reversed(item_of(store, store.run(run_id)).runs))


def table_of(project: Project, table_id: str) -> Table:
    if table_id not in project.tables:
        raise Refused(f"The project no longer has a table {table_id}. Restore its YAML, or discard its runs.")
    return project.tables[table_id]


def decision(who: str | None, why: str) -> Decision:
    return Decision(who or os.environ.get("DRIFTKIT_USER") or getpass.getuser(), datetime.now(UTC), why)
