"""All the text that a run has read. A large run's is kept compressed, and unpacked a column at a time."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from driftkit.pipeline.batches import Batch, PageRead, text_schema
from driftkit.spec import Table

# Enough rows to compress well, and few enough that most runs never need to.
PACK_ROWS = 100_000
_PACKING = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)


class Pile:
    def __init__(self, table: Table, *batches: Batch) -> None:
        self.pages: list[PageRead] = []
        self._schema = text_schema(table)
        self._packed: list[dict[str, pa.Buffer]] = []
        self._loose: list[pa.RecordBatch] = []
        self._loose_rows = 0
        for batch in batches:
            self.add(batch)

    @property
    def is_large(self) -> bool:
        return bool(self._packed)

    def add(self, batch: Batch) -> None:
        self.pages += batch.pages
        self._loose.append(batch.text)
        self._loose_rows += batch.text.num_rows
        if self._loose_rows >= PACK_ROWS:
            rows = pa.Table.from_batches(self._loose, self._schema)
            self._packed.append({name: _pack(rows.select([name])) for name in rows.column_names})
            self._loose, self._loose_rows = [], 0

    def text(self, names: Collection[str], beside: pa.Table) -> pa.Table:
        """These fields' columns, added to what `places` gave."""
        loose = pa.Table.from_batches(self._loose, self._schema)
        for name in names:
            unpacked = [pa.ipc.open_stream(part[name]).read_next_batch()[0] for part in self._packed]
            beside = beside.append_column(name, pa.chunked_array([*unpacked, loose[name].combine_chunks()]))
        return beside

    def places(self, inputs: Mapping[str, tuple[str, pa.DataType]]) -> pa.Table:
        """Where each row was read. `inputs` maps extra columns to the page input that fills them."""
        counts = np.array([page.rows for page in self.pages], np.int32)
        page_of_row = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        firsts = np.cumsum(counts, dtype=np.int32) - counts
        of_page = {
            name: pa.array([page.inputs.get(source) for page in self.pages], pa.string()).cast(kind)
            for name, (source, kind) in inputs.items()
        }
        of_page["_url"] = pa.array([page.url for page in self.pages], pa.string())
        of_page["_fetched_at"] = pa.array([page.fetched_at for page in self.pages], pa.timestamp("us", "UTC"))
        of_page["_layout"] = pa.array([page.layout for page in self.pages], pa.string()).dictionary_encode()
        columns = {name: values.take(page_of_row) for name, values in of_page.items()}
        return pa.table(columns | {"_position": np.arange(len(page_of_row), dtype=np.int32) - firsts[page_of_row]})

    def release(self) -> None:
        """Let the text go, once it is converted."""
        self._packed, self._loose = [], []
        pa.default_memory_pool().release_unused()


def _pack(column: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, column.schema, options=_PACKING) as writer:
        writer.write_table(column.combine_chunks())
    return sink.getvalue()
