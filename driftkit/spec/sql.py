"""SQL expressions from YAML, in a DuckDB that can reach neither files nor the network."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from driftkit.spec.field import Field
from driftkit.spec.values import suggest

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Row-wise expressions stream; this is for window functions and subqueries over millions of rows.
MEMORY_LIMIT = "1GB"
ROW = "_row"
_SQL_TYPES = {
    "string": "VARCHAR",
    "url": "VARCHAR",
    "integer": "BIGINT",
    "decimal": "DECIMAL(38,9)",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMPTZ",
}


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": "",
        }
    )
    database.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true")
    return database


def sandbox() -> "DuckDBPyConnection":
    """A connection for one thread. What is registered on it is its own."""
    return _database().cursor()


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_type(field: Field) -> str:
    return _SQL_TYPES[field.type] + ("[]" if field.many else "")


def evaluated(rows: "DuckDBPyRelation", sql: str) -> "DuckDBPyRelation":
    """Each row's number, ROW, and `result`. The text is parsed as one expression, never pasted into a statement."""
    import duckdb

    return rows.select(duckdb.ColumnExpression(ROW), duckdb.SQLExpression(sql).alias("result"))


def expression_problem(sql: str, columns: Mapping[str, str], *, boolean: bool) -> str | None:
    """Why `sql` is no expression over columns of these types, if it isn't. Nothing is evaluated."""
    return _expression_problem(sql, tuple(columns.items()), boolean)


@lru_cache(maxsize=1024)
def _expression_problem(sql: str, columns: tuple[tuple[str, str], ...], boolean: bool) -> str | None:
    import duckdb

    nulls = ", ".join(f"NULL::{kind} AS {quote(name)}" for name, kind in columns)
    try:
        with sandbox() as connection:
            types = evaluated(connection.sql(f"SELECT 0 AS {ROW}, {nulls}"), sql).types[1:]
    except duckdb.Error as error:
        reason = str(error).split("\n")[0].partition("Error: ")[2]
        if found := re.match(r'Referenced column "?(.+?)"? (?:was )?not found', reason):
            return f"there is no field {found[1]}; {suggest(found[1], dict(columns))}"
        return f"DuckDB can't use this: {reason}; write one expression, without files or other tables"
    if boolean and [str(kind) for kind in types] != ["BOOLEAN"]:
        return "this is neither true nor false; write a condition, such as paid <= billed"
    return None
