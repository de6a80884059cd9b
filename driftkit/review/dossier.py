"""Everything that a reviewer needs in order to decide on one run. Sensitive values are masked."""

from dataclasses import dataclass, field

import pyarrow as pa

from driftkit.display import MASK, cell, masked
from driftkit.heal import Alternative, Heal
from driftkit.pipeline.memory import Lesson
from driftkit.pipeline.report import RunReport
from driftkit.pipeline.rows import landed_values
from driftkit.review.queue import heal_of, report_of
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
    rows = store.held_rows(run.run_id, _COMPARED_ROWS) if run.status == "held" else None
    if table is None or rows is None:
        return Dossier(run, report, heals, candidates)
    fields = [name for name in table.fields if name in rows.column_names]
    in_question = [name for name in fields if name in report.assertions and rows[name].null_count < rows.num_rows]
    compared = _compare(project, store, table, rows, in_question)
    return Dossier(
        run,
        report,
        heals,
        candidates,
        witnesses={name: _examples(found) for name, found in compared.items()},
        agreement={name: _agreement(found) for name, found in compared.items()},
        rows=masked(rows.slice(0, EXAMPLES).select(fields), table),
    )


def has_sensitive_urls(project: Project, table: Table) -> bool:
    """Whether a page's address may give a sensitive value away: it is one, or it names a row by one."""
    if table.navigate.follow:
        parent_id, link = table.column(table.navigate.follow)
        parent = project.tables[parent_id]
        if any(parent.fields[name].sensitive for name in (link, *parent.key) if name in parent.fields):
            return True
    return any(spec.sensitive for name, spec in table.fields.items() if name in table.key or spec.input)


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


def _compare(
    project: Project, store: Store, table: Table, rows: pa.Table, names: list[str]
) -> dict[str, list[Witness]]:
    identity = list(table.key) or ([] if table.rows else ["_url"])
    if not (names and identity and set(identity) <= set(rows.column_names)):
        return {}
    landed = store.past(table).with_keys(rows.select(identity))
    known = landed_values(rows, landed, identity, "_url")
    if known is None:
        return {}
    rows = rows.filter(known.is_valid())
    keys = [", ".join(map(cell, row.values())) for row in masked(rows.select(identity), table).to_pylist()]
    if not set(identity) <= set(table.fields) and has_sensitive_urls(project, table):
        keys = [MASK] * len(keys)
    found = {}
    for name in names:
        before = landed_values(rows, landed, identity, name)
        assert before is not None
        show = (lambda value: "" if value is None else MASK) if table.fields[name].sensitive else cell
        pairs = zip(keys, before.to_pylist(), rows[name].to_pylist(), strict=True)
        found[name] = [Witness(key, show(old), show(new), old == new) for key, old, new in pairs]
    return found


def _examples(witnesses: list[Witness]) -> tuple[Witness, ...]:
    """A value that was replaced says more than one that was filled in, so those come first among the differing."""
    differing = sorted((each for each in witnesses if not each.same), key=lambda each: not each.before)
    same = [each for each in witnesses if each.same and each.now][: EXAMPLES - min(len(differing), EXAMPLES // 2)]
    return (*same, *differing[: EXAMPLES - len(same)])


def _agreement(witnesses: list[Witness]) -> Agreement:
    known = [each for each in witnesses if each.before]
    return Agreement(len(known), sum(each.same for each in known))
