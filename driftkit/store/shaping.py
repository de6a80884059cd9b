"""Bringing stored rows to the columns that a table now declares: added, renamed, retyped and removed fields."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Context

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftkit.errors import Refused
from driftkit.extract import arrow_type
from driftkit.spec import Table
from driftkit.store.draft import Draft
from driftkit.store.matching import comparable, same
from driftkit.store.stack import BOOKKEEPING, mask

_FAILED_CAST = (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError)
_EXACT = Context(prec=38)


def declared(table: Table) -> dict[str, pa.DataType]:
    return {name: arrow_type(field) for name, field in table.fields.items()}


def renames(table: Table, stored: Collection[str]) -> dict[str, str]:
    """Stored name to declared name. A `renamed_from` that has been carried out may stay in the YAML."""
    moved = {}
    for name, field in table.fields.items():
        earlier = [old for old in stored if old in field.renamed_from]
        if earlier and name not in stored:
            moved[earlier[0]] = name
    return moved


def retyped(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """The column in another type, with null for a value that doesn't fit it."""
    if column.type == kind:
        return column
    return pa.chunked_array([_retyped(chunk, kind) for chunk in column.chunks], kind)


def _retyped(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind):
        if pa.types.is_list(values.type):
            items, lengths = values.flatten(), pc.list_value_length(values).fill_null(0)
        else:
            items, lengths = values.drop_null(), values.is_valid().cast(pa.int32())
        offsets = np.concatenate([[0], np.cumsum(lengths.to_numpy())]).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, _retyped(items, kind.value_type), kind, mask=values.is_null())
    if pa.types.is_list(values.type):
        firsts = pa.array(values.offsets.to_numpy()[:-1], mask=~mask(pc.greater(pc.list_value_length(values), 0)))
        return _retyped(values.values.take(firsts), kind)
    if pa.types.is_decimal(values.type) and pa.types.is_string(kind):
        return pa.array(
            [None if value is None else f"{value.normalize(_EXACT):f}" for value in values.to_pylist()], kind
        )
    if pa.types.is_string(values.type) and not pa.types.is_string(kind):
        # "1.200" is 1.2 or 1200 by the page's locale, which only reading the page again can settle.
        values = pc.if_else(pc.match_substring_regex(values, r"^[-+]?[1-9]\d{0,2}\.\d{3}$"), None, values)
    try:
        return values.cast(kind)
    except _FAILED_CAST:
        distinct = pc.unique(values)
        fitting = [_fitted(distinct.slice(index, 1), kind) for index in range(len(distinct))]
        return pa.concat_arrays(fitting).take(pc.index_in(values, distinct)) if fitting else pa.nulls(0, kind)


def _fitted(value: pa.Array, kind: pa.DataType) -> pa.Array:
    try:
        return value.cast(kind)
    except _FAILED_CAST:
        return pa.nulls(1, kind)


def survives(column: pa.ChunkedArray, kind: pa.DataType) -> bool:
    """Whether every value can be had back from the other type."""
    back = retyped(retyped(column, kind), column.type)
    return bool(same(comparable(column), comparable(back)).all())


@dataclass(frozen=True)
class Shape:
    schema: pa.Schema
    known: frozenset[str]
    """The columns whose stored values can be compared with a run's."""
    old_key: tuple[str, ...]
    notes: tuple[str, ...]


def reshape(draft: Draft, table: Table, columns: Mapping[str, pa.DataType]) -> Shape:
    """Give the table's files these columns, rewriting them if need be. No stored value is dropped."""
    manifest = draft.manifest
    old = draft.stack(manifest.current).schema
    moved = renames(table, manifest.columns + manifest.retired)
    origins = {moved.get(name, name): name for name in manifest.columns + manifest.retired}
    _refuse_clashes(table, columns, origins)
    notes = [f"renamed {before} to {after}" for before, after in moved.items()]
    known = {name for name in columns if origins.get(name) in manifest.columns}
    retired = {name: old.field(origin).type for name, origin in origins.items() if name not in columns}
    notes += [f"removed {name}; history keeps it" for name in retired if origins[name] in manifest.columns]
    for name, kind in columns.items():
        if name not in origins:
            notes += [f"added {name}"] if manifest.current else []
        elif (was := old.field(origins[name]).type) != kind:
            stored = draft.stack(manifest.current + manifest.journal)
            notes.append(f"retyped {name}")
            if not all(survives(piece[0], kind) for piece in stored.pieces(None, [origins[name]])):
                keeper = f"{name}__before"
                while keeper in origins or keeper in columns:
                    keeper += "_"
                origins[keeper], retired[keeper] = origins[name], was
                notes[-1] += f"; not every stored value converts exactly, so history keeps them as {keeper}"
                lost = any(
                    retyped(p[0], kind).null_count > p[0].null_count for p in stored.pieces(None, [origins[name]])
                )
                if lost:
                    known.discard(name)
    schema = pa.schema([*columns.items(), *retired.items(), *BOOKKEEPING])
    unchanged = (
        not moved and set(schema.names) == set(old.names) and all(f.type == old.field(f.name).type for f in schema)
    )
    if manifest.current and unchanged:
        schema = old
    elif manifest.current:
        _rewrite(draft, schema, origins | {name: name for name in BOOKKEEPING.names})
    old_key = tuple(moved.get(name, name) for name in manifest.key)
    if manifest.current and old_key != tuple(table.key):
        notes.append(f"changed the key to {', '.join(table.key) or 'none'}")
    draft.update(columns=tuple(columns), retired=tuple(retired), key=tuple(table.key))
    return Shape(schema, frozenset(known), old_key, tuple(notes))


def _refuse_clashes(table: Table, columns: Collection[str], stored: Collection[str]) -> None:
    """DuckDB doesn't tell `Paid` from `paid`, so a view over both would show the wrong one."""
    for name in columns:
        for other in stored:
            if other not in columns and other.lower() == name.lower():
                raise Refused(f"{table.id}: {name} is stored as {other}. Add `renamed_from: {other}` to the field.")


def _rewrite(draft: Draft, schema: pa.Schema, origins: Mapping[str, str]) -> None:
    def reshaped(pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
        for piece in pieces:
            yield pa.table({f.name: retyped(piece[origins[f.name]], f.type) for f in schema if f.name in origins})

    current, journal = draft.stack(draft.manifest.current), draft.stack(draft.manifest.journal)
    draft.update(
        current=(draft.write("rows", schema, reshaped(current.pieces(np.flatnonzero(current.alive())))),),
        journal=(draft.write("journal", schema, reshaped(journal.pieces())),) if journal.size else (),
    )
