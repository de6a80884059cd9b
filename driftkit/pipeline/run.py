"""One run of one table: plan, fetch and read, assess, commit."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from driftkit.errors import DriftkitError, RunFailed
from driftkit.fetch import Crawl, Plan
from driftkit.heal.model import digest
from driftkit.pipeline.assess import Assessment, Surroundings, assess
from driftkit.pipeline.assisting import Assistant
from driftkit.pipeline.contract import ContractCheck
from driftkit.pipeline.conversion import Conversion
from driftkit.pipeline.errand import Errand, plan_errand
from driftkit.pipeline.evidence import keep_evidence
from driftkit.pipeline.journal import UNFINISHED, Journal
from driftkit.pipeline.landing import commit, commit_without_rows, describe
from driftkit.pipeline.linked_files import with_files
from driftkit.pipeline.memory import TableMemory
from driftkit.pipeline.pile import Pile
from driftkit.pipeline.reader import Guidance, Reader
from driftkit.pipeline.recall import Recall
from driftkit.pipeline.report import RunReport, Status
from driftkit.pipeline.sink import PageSink, Progress
from driftkit.pipeline.workshop import Workshop
from driftkit.spec import Table
from driftkit.spill import spilled
from driftkit.store import PageRecord, Run
from driftkit.store.past import StoredRows

_LISTED_URLS = 5


class TableRun:
    def __init__(self, shop: Workshop, table: Table, progress: Progress) -> None:
        self._shop, self._table, self._progress = shop, table, progress
        self._store, self._source = shop.store, shop.project.sources[table.source]
        self._started = shop.now()
        self._id = f"{self._started:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"

    @cached_property
    def _assistant(self) -> Assistant:
        """Made on first use, since a missing extra should fail this run and no other."""
        return Assistant(self._shop.project, self._table, self._shop.fetcher)

    @cached_property
    def _past(self) -> StoredRows:
        """Taken under the lease, and the same throughout the run."""
        return self._store.past(self._table)

    async def run(self) -> RunReport:
        try:
            if problems := self._shop.project.missing_env.get(self._source.name):
                raise RunFailed(str(problems[0]))
            with ExitStack() as held:
                await self._shop.waiting(held.enter_context, self._store.lease(self._table.id))
                self._started = self._shop.now()  # after any run that it had to wait for
                return await self._run(held)
        except (DriftkitError, OSError) as error:
            return await self.end("failed", str(error))

    async def end(self, status: Status, reason: str) -> RunReport:
        """Record a run that has no rows. If the store itself is the trouble, the report still says so."""
        report = self._report(status).model_copy(update={"reason": reason})
        with suppress(DriftkitError, OSError):
            await self._shop.working(commit_without_rows, self._shop.project, self._store, self._record(status), report)
        return report

    async def _run(self, held: ExitStack) -> RunReport:
        shop = self._shop
        held.callback(self._assistant.close)
        reader, errand, journal = await shop.working(self._prepare)
        held.callback(journal.close)
        sink = PageSink(reader, journal, shop, errand, Recall(shop, errand, self._assistant.transcribe), self._progress)
        held.callback(sink.cancel)

        crawl = await self._crawl(errand.plan, reader, journal, sink)
        outcome = await shop.working(self._assess, reader, errand, crawl, sink.unchanged)
        notes = _notes(crawl) + self._assistant.notes
        if not outcome.unresolved:
            rows, missing = await with_files(outcome.rows, self._source, self._table, shop.fetcher, self._store)
            outcome, notes = replace(outcome, rows=rows), notes + missing

        report = await shop.working(self._commit, reader, errand, crawl, sink.unchanged, outcome, notes)
        journal.remove()
        kept = await shop.working(keep_evidence, shop.project, self._store, reader, outcome, report, shop.now())
        return report.model_copy(update={"seconds": self._seconds(), "notes": (*report.notes, *kept)})

    def _prepare(self) -> tuple[Reader, Errand, Journal]:
        project, table, options = self._shop.project, self._table, self._shop.options
        stored = self._store.memory(table.id)
        memory = TableMemory.load(stored, table)
        pinned = options.pinned.get(table.id, {})
        afresh = options.full_refresh or bool(pinned)
        errand = plan_errand(project, table, self._store, memory, self._started, afresh=afresh, days=options.days)
        reader = Reader(table, memory, self._past, Guidance(pinned, self._assistant.chooser(memory)))
        reader.pile = Pile(table, folder=project.root / UNFINISHED)
        return reader, errand, Journal(project.root, table, digest(errand.version, stored, errand.window))

    async def _crawl(self, plan: Plan, reader: Reader, journal: Journal, sink: PageSink) -> Crawl:
        shop = self._shop
        if shop.options.resume:
            marks = await shop.working(journal.restore, reader, shop.now())
            plan = replace(plan, skip=sink.restored(), resume=marks)
        try:
            crawl = await shop.fetcher.crawl(self._source, self._table, plan, self._assistant.before(sink, reader))
        except RunFailed:
            with suppress(RunFailed):
                await sink.drain()  # so that `retry` needn't fetch these pages again
            raise
        await sink.drain()
        if reader.pile.is_large:
            shop.pool.rest()
        # A resumed listing may have moved up meanwhile, so a row's absence says nothing.
        return replace(crawl, complete=False) if plan.resume and self._table.key else crawl

    def _assess(self, reader: Reader, errand: Errand, crawl: Crawl, unchanged: Sequence[PageRecord]) -> Assessment:
        project = self._shop.project
        carried = spilled(_seen_again(self._past, unchanged), reader.pile.folder) if unchanged else None
        conversion = Conversion(project.root, errand.inputs, self._assistant.facts)
        contract = ContractCheck(project, self._store, self._table, errand, crawl.complete)
        return assess(reader, Surroundings(conversion, carried, contract))

    def _commit(
        self,
        reader: Reader,
        errand: Errand,
        crawl: Crawl,
        unchanged: Sequence[PageRecord],
        outcome: Assessment,
        notes: Sequence[str],
    ) -> RunReport:
        read = (errand.record(page, whole=page.url not in outcome.thinned) for page in reader.pile.pages)
        pages = [*read, *unchanged]
        found = {"pages": len(pages), "unchanged_pages": len(unchanged), "notes": tuple(notes), **self._assistant.usage}
        report = describe(self._report(outcome.status).model_copy(update=found), self._table, outcome)
        run = replace(
            self._record(outcome.status),
            pages=len(pages),
            complete=crawl.complete,
            window=errand.window,
            watermark=errand.watermark,
            gone_urls=crawl.gone,
            unchanged_urls=errand.not_due,
            full_refresh=self._shop.options.full_refresh,
        )
        # A file that was missing is asked for again, which may fill in a row of an unchanged page.
        is_copy = not (reader.pile.pages or any(spec.store_file for spec in self._table.fields.values()))
        return commit(self._shop.project, self._store, run, report, outcome, pages, self._past if is_copy else None)

    def _report(self, status: Status) -> RunReport:
        pages = self._progress.pages
        return RunReport(table=self._table.id, run_id=self._id, status=status, pages=pages, seconds=self._seconds())

    def _record(self, status: Status) -> Run:
        return Run(self._id, status, self._started, self._shop.now(), pages=self._progress.pages)

    def _seconds(self) -> float:
        return round((self._shop.now() - self._started).total_seconds(), 3)


def _seen_again(past: StoredRows, pages: Sequence[PageRecord]) -> Iterator[pa.Table]:
    """The landed rows of unchanged pages, as this run's sighting of them."""
    fetched = {page.url: page.fetched_at for page in pages}
    for rows in past.pieces_at_urls(list(fetched), without=("_run_id", "_fetched_at")):
        urls = rows["_url"].combine_chunks().dictionary_encode()
        times = pa.array([fetched[url] for url in urls.dictionary.to_pylist()], pa.timestamp("us", "UTC"))
        yield rows.append_column("_fetched_at", times.take(urls.indices))


def _notes(crawl: Crawl) -> list[str]:
    def listed(urls: Sequence[str]) -> str:
        return ", ".join(urls[:_LISTED_URLS]) + (", …" if len(urls) > _LISTED_URLS else "")

    notes = [f"{len(crawl.gone)} gone (404 or 410): {listed(crawl.gone)}"] if crawl.gone else []
    if crawl.blocked:
        notes.append(f"{len(crawl.blocked)} outside the scope, not requested: {listed(crawl.blocked)}")
    return notes
