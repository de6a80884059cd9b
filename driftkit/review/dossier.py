"""Everything that a reviewer needs in order to decide on one run. Sensitive values are masked."""

from dataclasses import dataclass

import pyarrow as pa

from driftkit.display import MASK, cell, masked
from driftkit.heal import Heal
from driftkit.pipeline.memory import Lesson
from driftkit.pipeline.report import RunReport
from driftkit.pipeline.rows import landed_values
from driftkit.review.queue import report_of
from driftkit.spec import Project, Table
from driftkit.store import Store, StoredRun

EXAMPLES = 5
# Enough rows to find some that landed before, and some of those that changed.
_COMPARED_ROWS = 2_000


@dataclass(frozen=True)
class Witness:
    """One row's value as it landed before, and as this run read it."""

    key: str
    before: str
    now: str
    same: bool


@dataclass(frozen=True)
class Dossier:
    run: StoredRun
    report: RunReport
    heals: tuple[Heal, ...]
    witnesses: dict[str, tuple[Witness, ...]]
    """For each field in question: a few rows that landed before, with some that differ if there are any."""
    rows: pa.Table
    """The first of the held rows."""


def dossier(project: Project, store: Store, run: StoredRun) -> Dossier:
    run = store.run(run.run_id)
    report, table = report_of(run), project.tables.get(run.table_id)
    heals = Lesson.model_validate_json(run.lesson).heals if run.lesson else ()
    held = store.held_rows(run.run_id) if run.status == "held" else None
    if table is None or held is None:
        return Dossier(run, report, heals, {}, pa.table({}))
    rows = held.slice(0, _COMPARED_ROWS)
    fields = [name for name in table.fields if name in rows.column_names]
    in_question = [name for name in fields if name in report.assertions and rows[name].null_count < rows.num_rows]
    witnesses = _witnesses(store, table, rows, in_question)
    return Dossier(run, report, heals, witnesses, masked(rows.slice(0, EXAMPLES).select(fields), table))


def _witnesses(store: Store, table: Table, rows: pa.Table, names: list[str]) -> dict[str, tuple[Witness, ...]]:
    identity = list(table.key) or ([] if table.rows else ["_url"])
    if not (names and identity and set(identity) <= set(rows.column_names)):
        return {}
    landed = store.past(table).with_keys(rows.select(identity))
    known = landed_values(rows, landed, identity, "_url")
    if known is None:
        return {}
    rows = rows.filter(known.is_valid())
    keys = [", ".join(map(cell, row.values())) for row in masked(rows.select(identity), table).to_pylist()]
    found = {}
    for name in names:
        before = landed_values(rows, landed, identity, name)
        assert before is not None
        show = (lambda value: "" if value is None else MASK) if table.fields[name].sensitive else cell
        pairs = zip(keys, before.to_pylist(), rows[name].to_pylist(), strict=True)
        witnesses = [Witness(key, show(old), show(new), old == new) for key, old, new in pairs]
        differing = [each for each in witnesses if not each.same]
        same = [each for each in witnesses if each.same and each.now][: EXAMPLES - min(len(differing), EXAMPLES // 2)]
        found[name] = (*same, *differing[: EXAMPLES - len(same)])
    return found
