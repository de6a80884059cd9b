"""Which stored row is which incoming row. Values are compared exactly, never by a hash that could collide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftkit.store.stack import NONE, Mask, Numbers, Stack, mask, numbers

ColumnOf = Callable[[str], pa.ChunkedArray]


def comparable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a type that Arrow can compare and hash, at any size."""
    if pa.types.is_list(column.type):
        return pa.chunked_array([_spelt(chunk) for chunk in column.chunks], pa.string()).cast(pa.large_string())
    return column.cast(pa.large_string()) if pa.types.is_string(column.type) else column


def _spelt(lists: pa.Array) -> pa.Array:
    """One string a list. Each item is led by its length, so that different lists never spell the same."""
    items = lists.flatten().cast(pa.string())
    items = pc.binary_join_element_wise(pc.binary_length(items).cast(pa.string()), items, ":").fill_null("-")
    offsets = np.concatenate([[0], np.cumsum(numbers(pc.list_value_length(lists).fill_null(0)))]).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items, mask=lists.is_null()), ",")


def same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> Mask:
    """Equality of comparable columns, in which null equals null and NaN equals NaN."""
    equal = mask(pc.equal(left, right))
    if left.null_count and right.null_count:
        equal |= mask(left.is_null()) & mask(right.is_null())
    if pa.types.is_floating(left.type):
        equal |= mask(pc.is_nan(left)) & mask(pc.is_nan(right))
    return equal


def _encoded(column: pa.ChunkedArray | pa.Array) -> tuple[Numbers, pa.Array]:
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    encoded = pc.dictionary_encode(whole, null_encoding="encode")
    return numbers(encoded.indices), encoded.dictionary


def _looked_up(column: pa.ChunkedArray | pa.Array, dictionary: pa.Array) -> tuple[Mask, Numbers]:
    codes = pc.index_in(column, dictionary)
    return mask(codes.is_valid()), numbers(codes.drop_null())


@dataclass(frozen=True)
class Groups:
    """Incoming and stored rows that agree in some columns share a code."""

    codes: Numbers
    """One for each incoming row."""
    distinct: int
    places: Numbers
    """The stored rows that agree with an incoming one."""
    stored_codes: Numbers


def group(incoming: ColumnOf, count: int, stored: Stack, places: Numbers, names: Sequence[str]) -> Groups:
    codes, distinct, stored_codes = np.zeros(count, np.int64), 1, NONE
    if not count or not names:
        return Groups(np.arange(count), count, NONE, NONE)
    for index, name in enumerate(names):
        if index and distinct == count and not len(places):
            break
        column = comparable(incoming(name))
        theirs = comparable(stored.column(name, places)) if len(places) else column.slice(0, 0)
        if index and distinct == count:
            # Each code is one row by now (the row of its own number), so comparing will do.
            found = same(theirs, column.take(stored_codes))
            places, stored_codes = places[found], stored_codes[found]
            continue
        ours, dictionary = _encoded(column)
        found, their_codes = _looked_up(theirs, dictionary) if len(places) else (np.zeros(0, bool), NONE)
        places = places[found]
        if index:
            their_pairs = stored_codes[found] * len(dictionary) + their_codes
            ours, dictionary = _encoded(pa.array(codes * len(dictionary) + ours))
            found, their_codes = _looked_up(pa.array(their_pairs), dictionary)
            places = places[found]
        codes, distinct, stored_codes = ours, len(dictionary), their_codes
    return Groups(codes, distinct, places, stored_codes)


def ranks(codes: Numbers) -> Numbers:
    """For each row, how many earlier rows have its code."""
    if not len(codes) or np.bincount(codes).max() == 1:
        return np.zeros(len(codes), np.int64)
    order = np.argsort(codes, kind="stable")
    ranked = np.empty(len(codes), np.int64)
    ranked[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return ranked


@dataclass(frozen=True)
class Pairs:
    places: Numbers
    rows: Numbers
    """The incoming row for each of those places."""
    spare: Numbers
    """Stored rows whose group has fewer incoming rows than stored ones."""


def pair(groups: Groups, wanted: Mask) -> Pairs:
    """Within a group, the first stored row goes with the first wanted incoming row, and so on."""
    if not len(groups.places):
        return Pairs(NONE, NONE, NONE)
    rows = np.flatnonzero(wanted)
    codes = groups.codes[rows]
    sizes = np.bincount(codes, minlength=groups.distinct)
    rank = ranks(groups.stored_codes)
    paired = rank < sizes[groups.stored_codes]
    firsts = np.cumsum(sizes) - sizes
    ordered = rows[np.argsort(codes, kind="stable")]
    partners = ordered[firsts[groups.stored_codes[paired]] + rank[paired]]
    return Pairs(groups.places[paired], partners, groups.places[~paired])


def differing(incoming: ColumnOf, stored: Stack, places: Numbers, rows: Numbers, names: Sequence[str]) -> Mask:
    """Which pairs differ in any of these columns."""
    alike = np.arange(len(places))
    for name in names:
        if len(alike):
            theirs = comparable(stored.column(name, places[alike]))
            alike = alike[same(theirs, comparable(incoming(name)).take(rows[alike]))]
    differs = np.ones(len(places), bool)
    differs[alike] = False
    return differs
