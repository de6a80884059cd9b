"""Where a crawl's pages go: gathered into chunks, read in the pool, and healed where no layout fits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from driftkit.document import Document, Page
from driftkit.extract import PageText
from driftkit.fetch import Purpose, Sighting
from driftkit.heal.controls import Control
from driftkit.heal.model import digest
from driftkit.pipeline.batches import Batch, Batcher, body_digest
from driftkit.pipeline.conversion import Conversion
from driftkit.pipeline.errand import Errand
from driftkit.pipeline.journal import Journal
from driftkit.pipeline.pile import Pile
from driftkit.pipeline.reader import SAMPLE_PAGES, Reader
from driftkit.pipeline.workshop import Workshop
from driftkit.spec import Target
from driftkit.store import PageRecord

FetchWitnesses = Callable[[Reader, Sequence[Page]], Awaitable[Sequence[Page]]]

# Large enough that handing a chunk to a worker is a small part of reading it.
CHUNK_PAGES = 64
CHUNK_BYTES = 2_000_000
# On a slow crawl a chunk goes after this long, so that an interruption loses little.
CHUNK_SECONDS = 0.25


@dataclass
class Progress:
    pages: int = 0
    rows: int = 0


class PageSink:
    """The `fetch.Sink` of one run. Its methods run on the event loop, and the reader on the reading thread."""

    def __init__(
        self,
        reader: Reader,
        journal: Journal,
        shop: Workshop,
        errand: Errand,
        fetch_witnesses: FetchWitnesses,
        progress: Progress,
    ) -> None:
        self.unchanged: list[PageRecord] = []
        self._reader, self._journal, self._shop, self._landed = reader, journal, shop, errand.landed
        self._conversion = Conversion(shop.project.root, errand.inputs)
        self._fetch_witnesses, self._progress = fetch_witnesses, progress
        self._chunk: list[Page] = []
        self._chunk_bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._unknown: list[Page] = []
        self._settling = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._error: BaseException | None = None
        self._digests: set[str] = set()
        self._restored: set[str] = set()
        self._marking: Future[None] | None = None
        self._no_pages = Batcher(reader.table).finish()

    async def take(self, page: Page) -> None:
        self._raise()
        self._progress.pages += 1
        if (before := self._landed.get(page.url)) and (page.status == 304 or body_digest(page) == before.digest):
            validators = {} if page.status == 304 else {"etag": page.etag, "last_modified": page.last_modified}
            self.unchanged.append(replace(before, fetched_at=page.fetched_at, **validators))  # type: ignore[arg-type]
            return
        self._chunk.append(page)
        self._chunk_bytes += len(page.body)
        if len(self._chunk) >= CHUNK_PAGES or self._chunk_bytes >= CHUNK_BYTES:
            self._dispatch()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(CHUNK_SECONDS, self._dispatch)
        while len(self._tasks) > 2 * self._shop.pool.size:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def look(self, page: Page) -> Sighting:
        self._progress.pages += 1
        return await self._shop.reading(self._look, page)

    def control(self, document: Document, name: str, target: Target, purpose: Purpose) -> Control:
        return self._reader.control(document, name, target, purpose)

    def mark(self, key: str, state: str) -> None:
        """Note where a listing goes on, behind the pages that were looked at."""
        self._marking = self._shop.reading_thread.submit(
            self._journal.append, self._reader, self._no_pages, {key: state}
        )

    def restored(self) -> set[str]:
        """Take over what the reader has from an interrupted run, and name those pages."""
        pages = self._reader.pile.pages
        self._progress.pages += len(pages)
        self._progress.rows += sum(page.rows for page in pages)
        self._restored = {page.url for page in pages}
        return self._restored

    async def drain(self) -> None:
        """Read what is left, once the crawl has ended."""
        if self._marking:
            await asyncio.wrap_future(self._marking)
        self._dispatch()
        while self._tasks:
            await asyncio.wait(self._tasks)
        self._raise()
        await self._settle(at_least=1)

    def cancel(self) -> None:
        for pending in (*self._tasks, self._timer):
            if pending:
                pending.cancel()

    def _dispatch(self) -> None:
        if self._timer:
            self._timer.cancel()
        pages, self._chunk, self._chunk_bytes, self._timer = self._chunk, [], 0, None
        if pages:
            task = asyncio.create_task(self._read(pages))
            self._tasks.add(task)
            task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self._error = self._error or task.exception()

    def _raise(self) -> None:
        if self._error:
            raise self._error

    async def _read(self, pages: list[Page]) -> None:
        async with self._settling:  # layouts that are being worked out may fit these pages too
            pass
        refused = await self._read_known(pages)
        self._unknown += refused
        await self._settle(at_least=SAMPLE_PAGES)

    async def _read_known(self, pages: list[Page]) -> list[Page]:
        if not (pages and self._reader.layouts):
            return pages
        batch, refused = await self._shop.pool.read(self._reader.table, tuple(self._reader.layouts.values()), pages)
        await self._shop.reading(self._keep, batch)
        return [pages[index] for index in refused]

    async def _settle(self, at_least: int) -> None:
        async with self._settling:
            while len(self._unknown) >= at_least:
                waiting, self._unknown = sorted(self._unknown, key=lambda page: page.url), []
                sample, rest = waiting[:SAMPLE_PAGES], waiting[SAMPLE_PAGES:]
                layouts = len(self._reader.layouts)
                witnesses = await self._fetch_witnesses(self._reader, sample)
                batch = await self._shop.reading(self._reader.settle, sample, witnesses)
                await self._shop.reading(self._keep, batch)
                still = await self._read_known(rest) if len(self._reader.layouts) > layouts else rest
                self._unknown += still

    def _keep(self, batch: Batch) -> None:
        if batch.pages:
            self._reader.pile.add(batch)
            self._progress.rows += batch.text.num_rows
            self._journal.append(self._reader, batch, {})

    def _look(self, page: Page) -> Sighting:
        reader = self._reader
        document = reader.parse(page)
        found = reader.read_now(document)
        text = found[1] if found else PageText(0, {}, [])
        batcher = Batcher(reader.table)
        batcher.add(page, *(found or ()))
        batch = batcher.finish()
        # What belongs to the page, such as its number, would make every repeat look new.
        own = [values for name, values in text.columns.items() if not reader.table.fields[name].page]
        rows_digest = digest(sorted(page.inputs.items()), own)
        if repeated := bool(text.count) and rows_digest in self._digests:
            return Sighting(document, text.count, rows_digest, repeated=repeated)
        self._digests.add(rows_digest)
        if page.url not in self._restored:
            self._keep(batch)
        return Sighting(document, text.count, rows_digest, reached_known=self._has_known_row(batch))

    def _has_known_row(self, batch: Batch) -> bool:
        table = self._reader.table
        if not (table.navigate.stop_at_known and table.key and batch.text.num_rows):
            return False
        keys = self._conversion.keys(self._reader, Pile(table, batch))
        return bool(self._reader.past.with_keys(keys).num_rows)
