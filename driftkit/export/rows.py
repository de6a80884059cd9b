"""Rows as CSV, JSON or Parquet, a batch at a time."""

import json
from datetime import date
from decimal import Decimal
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from driftkit.display import cell

# A spreadsheet runs a cell that starts with one of these as a formula (OWASP, "CSV Injection").
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def write_parquet(batches: pa.RecordBatchReader, file: BinaryIO) -> None:
    with pyarrow.parquet.ParquetWriter(file, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_json(batches: pa.RecordBatchReader, file: BinaryIO) -> None:
    """An array with a row on each line. Decimals are strings, since a JSON reader would round them."""
    separator = b"\n"
    file.write(b"[")
    for batch in batches:
        for row in batch.to_pylist():
            file.write(separator + _json(row).encode())
            separator = b",\n"
    file.write(b"\n]\n")


def write_csv(batches: pa.RecordBatchReader, file: BinaryIO) -> None:
    """Text that a spreadsheet would run gets a leading apostrophe, and a list is written as JSON."""
    names = _defused(pa.array(batches.schema.names)).to_pylist()
    with pyarrow.csv.CSVWriter(file, _flat(pa.RecordBatch.from_pylist([], batches.schema), names).schema) as writer:
        for batch in batches:
            writer.write_batch(_flat(batch, names))


def _flat(batch: pa.RecordBatch, names: list[str]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([_csv_column(column) for column in batch.columns], names)


def _csv_column(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array([None if value is None else _json(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_decimal(column.type):
        # Arrow writes small values, zero among them, with an exponent.
        return pa.array([None if value is None else cell(value) for value in column.to_pylist()], pa.string())
    return _defused(column) if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) else column


def _defused(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Decimal | date) -> str:
    return value.isoformat() if isinstance(value, date) else cell(value)
