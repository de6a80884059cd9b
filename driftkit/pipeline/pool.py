"""Worker processes that read pages on every core. They start only once a build proves large."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import Executor, Future

from driftkit.document import Page
from driftkit.heal import Layout
from driftkit.pipeline.batches import Batch, read_pages
from driftkit.processes import keep_arrow_from_pandas, start_workers, stop_workers
from driftkit.spec import Table

# A worker takes about as long to start as reading this many bytes of pages does.
WORTH_WORKERS_BYTES = 4_000_000
# The fetching process feeds about this many; more would only hold memory.
MAX_WORKERS = 8


class ReadingPool:
    def __init__(self, inline: Executor) -> None:
        """`inline` reads in this process until the workers are up."""
        self.size = min(MAX_WORKERS, os.cpu_count() or 1)
        self._inline = inline
        self._workers: Executor | None = None
        self._ready: Future[None] | None = None
        self._bytes = self._reading = 0

    async def read(self, table: Table, layouts: Sequence[Layout], pages: Sequence[Page]) -> tuple[Batch, list[int]]:
        self._bytes += sum(len(page.body) for page in pages)
        if self._workers is None and self._bytes > WORTH_WORKERS_BYTES and self.size > 1:
            self._workers = start_workers(self.size, keep_arrow_from_pandas)
            self._ready = self._workers.submit(_nothing) if self._workers else None
        executor = self._workers if self._ready and self._ready.done() else self._inline
        self._reading += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(executor, read_pages, table, layouts, pages)
        finally:
            self._reading -= 1

    def rest(self) -> None:
        """Give the workers' memory to a large run that is about to be converted, unless another needs them."""
        if not self._reading:
            self.close()

    def close(self) -> None:
        if self._workers:
            stop_workers(self._workers)
        self._workers, self._ready, self._bytes = None, None, 0


def _nothing() -> None:
    """Its answer shows that a worker has finished its imports."""
