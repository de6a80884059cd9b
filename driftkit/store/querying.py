"""Running SQL against the views, in a DuckDB of its own that holds no lock and can't change the warehouse."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from driftkit.errors import InvalidCall
from driftkit.store import views
from driftkit.store.files import explained
from driftkit.store.state import State
from driftkit.store.view_file import ViewFile

BATCH_ROWS = 65_536

_CATALOG = re.compile(r"\b(show|information_schema|duckdb_\w+|pg_\w+|sqlite_master|query|query_table)\b")


@contextmanager
def executed(
    state: State, view_file: ViewFile, sql: str, parameters: Sequence[object]
) -> Iterator[duckdb.DuckDBPyRelation | None]:
    """Only the views that the SQL could mean are created, so it starts as fast with 200 tables as with one."""
    text = sql.lower()
    everything = _CATALOG.search(text)
    with explained(view_file.path.parent), state.read() as connection:
        defined = view_file.define(connection)
        statements = [
            views.create(*name, define())
            for name, define in defined.items()
            if everything or all(part.lower().replace('"', '""') in text for part in name)
        ]
    with tempfile.TemporaryDirectory() as spill, duckdb.connect(config={"temp_directory": spill}) as database:
        try:
            database.execute("attach ':memory:' as warehouse; use warehouse; detach memory; set timezone = 'UTC'")
            database.execute("set python_enable_replacements = false; set enable_progress_bar = false")
            for statement in statements:
                database.execute(statement)
            yield database.sql(sql, params=list(parameters) or None)
        except duckdb.Error as error:
            missing = isinstance(error, duckdb.CatalogException) and re.search("Table with name|[Ss]chema", str(error))
            raise InvalidCall(_no_such_view(error, defined) if missing else str(error)) from error


def _no_such_view(error: duckdb.Error, defined: views.Views) -> str:
    tables = [".".join(name) for name in defined if name[0] != "quarantine" and not name[1].endswith("__history")]
    shown = ", ".join(sorted(tables, key=lambda name: name.startswith("driftkit."))[:20])
    return f"{str(error).splitlines()[0]}\nA table has a view once it has been built. There are: {shown}"
