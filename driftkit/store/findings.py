"""The values that didn't fit their type and the rows that failed a check, in one shape for all tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from driftkit.store.draft import Draft
from driftkit.store.incoming import Incoming
from driftkit.store.manifest import Segment
from driftkit.store.records import CheckRecord
from driftkit.store.stack import numbers
from driftkit.store.views import FAILURES, MISFITS


def _schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema({name: pa.int64() if name == "_position" else pa.string() for name in names})


def _labelled(rows: pa.Table, **labels: str) -> pa.Table:
    for name, text in labels.items():
        rows = rows.append_column(name, pa.repeat(text, rows.num_rows))
    return rows


def write_misfits(draft: Draft, run_id: str, misfits: pa.Table) -> Segment:
    return draft.write("misfits", _schema(MISFITS), [_labelled(misfits, run_id=run_id)])


def write_failures(draft: Draft, run_id: str, rows: Incoming, checks: Sequence[CheckRecord]) -> Segment:
    import duckdb

    def pieces() -> Iterator[pa.Table]:
        for check in checks:
            failing, start = np.zeros(rows.count, bool), 0
            failing[numbers(check.failing)] = True
            for piece in rows.pieces():
                chosen = piece.filter(failing[start : (start := start + piece.num_rows)])
                connection.register("failing", chosen.select(list(rows.columns)))
                text = connection.sql("select to_json(_failing)::varchar from failing _failing").to_arrow_table()[0]
                found = chosen.select(["_url", "_position"]).append_column("fields", text)
                yield _labelled(found, run_id=run_id, check_name=check.name, severity=check.severity)

    with duckdb.connect() as connection:
        connection.execute("set timezone = 'UTC'")
        return draft.write("failures", _schema(FAILURES), pieces())
