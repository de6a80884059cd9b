"""From a run's text to its outcome: convert, check the contract, ask the gate, and decide. Pure."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from driftkit import gate, quality
from driftkit.evidence.masks import without_tokens
from driftkit.extract.keys import breaks_key, count_repeats
from driftkit.heal import ROWS, Heal, Layout
from driftkit.pipeline import grids
from driftkit.pipeline.assisting import account_for_pictures
from driftkit.pipeline.conversion import Conversion
from driftkit.pipeline.memory import Lesson
from driftkit.pipeline.pile import Pile
from driftkit.pipeline.reader import Reader
from driftkit.pipeline.report import Status
from driftkit.pipeline.rows import blank, drop_repeats, with_lineage
from driftkit.spill import tidy

Validate = Callable[[pa.Table, pa.Table, Sequence[str]], Sequence[quality.CheckResult]]
"""Checks the contract, given the rows, their misfits and the columns that are new on the page."""


@dataclass(frozen=True)
class Surroundings:
    """What a run in a project has, and a bare set of pages doesn't."""

    conversion: Conversion = field(default_factory=Conversion)
    carried: pa.Table | None = None
    """The landed rows of pages that haven't changed."""
    validate: Validate | None = None


@dataclass(frozen=True)
class Assessment:
    status: Status
    reason: str
    promotable: bool
    rows: pa.Table
    """Typed, with lineage. An unresolved field is null."""
    misfits: pa.Table
    unresolved: Mapping[str, str]
    heals: tuple[Heal, ...]
    """New in this run, and not refused by the gate."""
    in_use: Mapping[str, str]
    """By target, the id of the heal that its selector comes from, new or not."""
    verdict: gate.Verdict
    checks: tuple[quality.CheckResult, ...]
    lesson: Lesson
    thinned: frozenset[str]
    """Pages whose landed rows won't be all that they show, because of repeats or misfits."""


def assess(reader: Reader, around: Surroundings | None = None) -> Assessment:
    around, table, folder = around or Surroundings(), reader.table, reader.pile.folder
    account_for_pictures(reader)
    layouts, proposed = tuple(reader.layouts.values()), tuple(reader.heals.values())
    unresolved = _unread(reader)
    converted = around.conversion.rows(reader, reader.pile)
    reader.pile.release()
    fresh, thinned = (converted.rows, set()) if unresolved else drop_repeats(converted.rows, table, folder)
    rows, holds = with_lineage(fresh, layouts, reader.control_heal_ids), []
    if around.carried is not None:
        rows = pa.concat_tables([rows, around.carried], promote_options="permissive")
    if around.carried is not None and fresh.num_rows:
        rows, lost = drop_repeats(rows, table, folder)
        thinned |= lost
        if count_repeats(rows, table.key) and not count_repeats(fresh, table.key):
            holds.append("a key on a changed page is also on an unchanged page, with other values; widen `key`")

    tidy()
    holds += grids.unread_rows(reader, rows.num_rows)
    headers = grids.headers(reader)
    new_columns = [each for each in headers if each not in reader.memory.headers] if reader.memory.headers else []
    checks = tuple(around.validate(rows, converted.misfits, new_columns)) if around.validate else ()
    tidy()
    witnesses = reader.witnesses.finish()
    verdict = gate.judge(
        gate.Case(
            table=table,
            rows=fresh,
            past=reader.past,
            history=reader.memory.history,
            misfits=converted.misfits,
            layouts=layouts,
            heals=proposed,
            documents=[document for document, _ in reader.samples],
            format_changes=converted.changes,
            rule_failures=_rule_failures(checks, rows.num_rows),
            witness_rows=around.conversion.rows(reader, Pile(table, witnesses)).rows if witnesses.pages else None,
            unchanged_rows=around.carried.num_rows if around.carried else 0,
        )
    )

    tidy()
    unresolved = {**verdict.unresolved, **unresolved}
    heals = tuple(each for each in proposed if each.target not in unresolved and ROWS not in unresolved)
    rows = blank(rows, [name for name in table.fields if name in unresolved or ROWS in unresolved])
    waiting = [each for each in heals if table.approve != "proven" or each.id not in verdict.proven]
    reasons = [
        *(f"{target} is unresolved: {why}" for target, why in unresolved.items()),
        *_waiting_reasons(waiting),
        *verdict.holds,
        *holds,
        *(f"{check.name} failed: {check.observed}" for check in checks if _blocks(check) and not unresolved),
    ]
    if not around.validate and converted.misfits.num_rows > table.contract.max_misfits:
        reasons.append(f"{converted.misfits.num_rows} values don't fit their type")
    read_nothing = all(rows[name].null_count == rows.num_rows for name in table.fields)
    return Assessment(
        status="failed" if unresolved and read_nothing else "held" if reasons else "landed",
        reason="; ".join(reasons),
        promotable=bool(reasons) and not unresolved and not breaks_key(table, rows.column),
        rows=rows,
        misfits=converted.misfits,
        unresolved=unresolved,
        heals=heals,
        in_use=_in_use(reader, around.carried),
        verdict=verdict,
        checks=checks,
        lesson=Lesson(
            layouts=layouts,
            heals=heals,
            profile=verdict.lesson,
            formats=converted.formats,
            controls=reader.controls,
            headers=headers,
        ),
        thinned=frozenset(thinned | set(converted.misfits["_url"].unique().to_pylist())),
    )


def _unread(reader: Reader) -> dict[str, str]:
    """The targets that the healer gave up on, or that show no text to read."""
    pictures: Counter[str] = Counter()
    for page in reader.pile.pages:
        pictures.update(page.pictures)
    drawn = {
        name: f"{count} of its values are pictures, not text; a person is needed, or heal.ocr"
        for name, count in pictures.items()
    }
    unresolved = {target: why for layout in reader.layouts.values() for target, why in layout.unresolved.items()}
    if ROWS not in unresolved:
        return drawn | unresolved
    url = next((page.url for page in reader.pile.pages if _lacks_rows(reader.layouts.get(page.layout))), "")
    where = "" if any(spec.sensitive for spec in reader.table.fields.values()) else f" at {without_tokens(url)}"
    return {ROWS: f'{unresolved[ROWS]}{where}. If that is a real "no results" page, declare its message as `empty`'}


def _lacks_rows(layout: Layout | None) -> bool:
    return layout is not None and ROWS in layout.unresolved


def _in_use(reader: Reader, carried: pa.Table | None) -> dict[str, str]:
    """The heal behind each target's selector, also on the pages that weren't read again."""
    behind = set(pc.unique(pc.list_flatten(carried["_heal_ids"])).to_pylist()) if carried else set()
    remembered = (
        pair for layout in reader.memory.targets.layouts for pair in layout.healed.items() if pair[1] in behind
    )
    return dict(remembered) | dict(pair for layout in reader.layouts.values() for pair in layout.healed.items())


def _blocks(check: quality.CheckResult) -> bool:
    return check.severity == "error" and not check.passed


def _rule_failures(checks: Sequence[quality.CheckResult], rows: int) -> dict[str, tuple[Sequence[str], float]]:
    return {
        check.description: (check.columns, len(check.failing) / rows if check.failing is not None and rows else 0.0)
        for check in checks
        if check.is_rule and check.severity == "error"
    }


def _waiting_reasons(heals: Sequence[Heal]) -> list[str]:
    described = dict.fromkeys(each.target for each in heals if each.first)
    healed = dict.fromkeys(each.target for each in heals if not each.first)
    reasons = [f"first heal of {', '.join(healed)}"] if healed else []
    if described:
        reasons.append(f"confirm what was found from the description of {', '.join(described)}")
    return reasons
