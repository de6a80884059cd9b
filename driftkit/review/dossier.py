"""Everything that a reviewer needs in order to decide on one run. Sensitive values are masked."""

from dataclasses import dataclass, field

import pyarrow as pa

from driftkit.display import masked
from driftkit.evidence import Witness
from driftkit.heal import Alternative, Heal
from driftkit.pipeline.memory import Lesson
from driftkit.pipeline.report import RunReport
from driftkit.pipeline.witnesses import COMPARED_ROWS, EXAMPLES, examples, witnesses
from driftkit.review.queue import heal_of, report_of
from driftkit.spec import Project
from driftkit.store import Store, StoredRun


@dataclass(frozen=True)
class Agreement:
    """Of the compared rows that landed before with a value, how many this run read the same."""

    known: int
    same: int


@dataclass(frozen=True)
class Dossier:
    run: StoredRun
    report: RunReport
    heals: tuple[Heal, ...]
    candidates: dict[str, tuple[Alternative, ...]]
    """For each healed or unresolved target: what a reviewer can choose instead, the likeliest first."""
    witnesses: dict[str, tuple[Witness, ...]] = field(default_factory=dict)
    """For each field in question: a few rows that landed before, with some that differ if there are any."""
    agreement: dict[str, Agreement] = field(default_factory=dict)
    rows: pa.Table = field(default_factory=lambda: pa.table({}))
    """The first of the held rows."""


def dossier(project: Project, store: Store, run: StoredRun) -> Dossier:
    run = store.run(run.run_id)
    report, table = report_of(run), project.tables.get(run.table_id)
    # A run that landed by itself keeps no lesson, but its heals are in the log.
    lesson = Lesson.model_validate_json(run.lesson) if run.lesson else None
    heals = lesson.heals if lesson else tuple(map(heal_of, store.heals(run_id=run.run_id)))
    candidates = _candidates(lesson) if lesson else {}
    rows = store.held_rows(run.run_id, COMPARED_ROWS) if run.status == "held" else None
    if table is None or rows is None:
        return Dossier(run, report, heals, candidates)
    fields = [name for name in table.fields if name in rows.column_names]
    in_question = [name for name in fields if name in report.assertions and rows[name].null_count < rows.num_rows]
    compared = witnesses(project, store.past(table), table, rows, in_question)
    return Dossier(
        run,
        report,
        heals,
        candidates,
        witnesses={name: examples(found) for name, found in compared.items()},
        agreement={name: _agreement(found) for name, found in compared.items()},
        rows=masked(rows.slice(0, EXAMPLES).select(fields), table),
    )


def _candidates(lesson: Lesson) -> dict[str, tuple[Alternative, ...]]:
    offered = [
        *((heal.target, heal.alternatives) for heal in lesson.heals),
        *(each for layout in lesson.layouts for each in layout.alternatives.items()),
    ]
    found: dict[str, dict[object, Alternative]] = {}
    for target, alternatives in offered:
        for each in alternatives:
            found.setdefault(target, {}).setdefault(each.selector, each)
    return {target: tuple(each.values()) for target, each in found.items()}


def _agreement(compared: list[Witness]) -> Agreement:
    known = [each for each in compared if each.before]
    return Agreement(len(known), sum(each.same for each in known))
