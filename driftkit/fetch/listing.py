"""Walking one start to the end of its pages. Whenever the end is in doubt, the run fails."""

from driftkit.document import Document, Number, Page, parse, text
from driftkit.errors import RunFailed
from driftkit.fetch.address import Address
from driftkit.fetch.capture import Capture
from driftkit.fetch.engine import Element, Tab
from driftkit.fetch.errors import GONE, BadStatus, PagingFailed
from driftkit.fetch.links import link_of, next_in_header
from driftkit.fetch.login import Login
from driftkit.fetch.pagers import cursor_of, numbered_link, way_on
from driftkit.fetch.plan import Sink
from driftkit.fetch.progress import Progress, Way
from driftkit.fetch.request import Request
from driftkit.fetch.steps import Steps
from driftkit.fetch.tally import Tally
from driftkit.fetch.totals import stated_total
from driftkit.heal.pagers import Pager
from driftkit.spec import Table, Target


def keeps_state(table: Table) -> bool:
    """Whether the portal may be keeping this table's search in the session, where another would replace it."""
    navigate = table.navigate
    if any(step.fill or step.select or (step.click and not navigate.follow) for step in navigate.steps):
        return True
    return bool(navigate.post and navigate.post.form is not None and (navigate.next or navigate.pager))


class Listing:
    """After a new login it can be walked again: the pages that it has seen are then passed through, not kept twice."""

    def __init__(self, table: Table, address: Address, login: Login, sink: Sink, tally: Tally) -> None:
        self._table = table
        self._navigate = table.navigate
        self._address = address
        self._login = login
        self._sink = sink
        self._tally = tally
        self._progress = Progress()
        self._stateless = not (table.navigate.steps or keeps_state(table))
        self._results: str | None = None
        self._capture = Capture(table, address, sink) if table.navigate.capture else None

    async def walk(self, tab: Tab, *, live: bool, resume: str | None) -> None:
        self._tab, self._live = tab, live
        if self._capture:
            self._capture.begin()
        self._asked = {self._address.first.url}
        navigate, number = self._navigate, 0
        if resume and self._stateless and not self._progress.pages:
            self._progress, way = Progress.load(resume)
            number = self._progress.pages
            self._tally.pages += number
            page = await self._go(way) if way else None
        else:
            page = await self._arrive()
        if page and not (navigate.paging or navigate.total or self._capture):
            self._tally.count()
            return await self._sink.take(self._address.label(page))
        previous = None
        while page is not None:
            number += 1
            if number <= self._progress.pages:
                document = (
                    self._capture.pass_through(page, tab)
                    if self._capture
                    else parse(page, self._table.format, self._table.embedded)
                )
                if navigate.page or navigate.offset:
                    number = self._progress.pages  # these go straight on to the first page not yet seen
            else:
                self._tally.count()
                seen = await (
                    self._capture.look(page, tab)
                    if self._capture
                    else self._sink.look(self._address.label(page, number))
                )
                if seen.rows and seen.digest in self._progress.digests:
                    self._check_repeat(previous, number)
                    break
                document = seen.document
                stating = self._capture.document_for(navigate.total) if self._capture else document
                total = stated_total(stating, navigate.total, self._table.name) if navigate.total else None
                self._progress.add(seen.rows, seen.digest, total)
                if (navigate.stop_at_known and seen.reached_known) or self._tally.has_enough:
                    self._tally.complete = False
                    return None
            previous, way = document, self._way_on(document, number)
            if self._stateless and not (way and way.element):
                self._sink.mark(self._address.name, self._progress.dump(way))
            page = await self._go(way) if way else None
        if self._stateless:
            self._sink.mark(self._address.name, self._progress.dump(None))
        if navigate.total:
            total = self._progress.reconcile(self._address.name, navigate.total)
            self._tally.stated_total = (self._tally.stated_total or 0) + total
        return None

    async def _arrive(self) -> Page:
        navigate = self._navigate
        page = await self._open(self._address.first)
        if navigate.steps:
            began_with_goto = not (navigate.start or navigate.sitemap or navigate.follow)
            steps = Steps(
                self._tab, self._sink, self._login, lambda url: self._open(self._address.goto(url)), live=self._live
            )
            page = await steps.run(list(enumerate(navigate.steps))[began_with_goto:], self._address.values)
            self._results = page.final_url or page.url
            # The form's own URL may well be that of a later page.
            self._asked.clear()
        if navigate.infinite_scroll:
            await self._tab.scroll(None)
            page = await self._login.checked(self._tab.page())
        if navigate.load_more and self._live:
            page = await self._load_all(page, navigate.load_more)
        self._asked.add(page.final_url or page.url)
        return page

    async def _load_all(self, page: Page, more: Target) -> Page:
        """In a browser the rows pile up on one page, which is read at the end."""
        document = first = parse(page)
        while not self._tally.has_enough:
            try:
                node = self._sink.control(document, "navigate.load_more", more, "more").node
            except RunFailed:
                # Many pages add rows and leave their "1–20 of 54" as it was, so it doesn't show that more are to come.
                stated = Pager(document).statement()
                if document is first or stated is None or stated != Pager(first).statement():
                    raise
                break
            if node is None:
                break
            self._tally.count()
            if self._capture:
                self._capture.collect(self._tab)
            before, document = text(document.root), parse(await self._click(Element(document, node)))
            if text(document.root) == before:
                break
        return document.page

    def _way_on(self, document: Document, number: int) -> Way | None:
        navigate, progress, sink = self._navigate, self._progress, self._sink
        if counter := navigate.page or navigate.offset:
            if not progress.last_rows or progress.rows == progress.last_total:
                return None
            return Way(position=counter.first + (progress.pages if navigate.page else progress.rows))
        if navigate.cursor:
            cursor = cursor_of(document, navigate.cursor, sink)
            if cursor is None or cursor.startswith(("http://", "https://")):
                return self._to(cursor)
            position = int(cursor) if isinstance(cursor, Number) and cursor.isdecimal() else str(cursor)
            return Way(position=position) if self._is_new(f"cursor {cursor}") else None
        if navigate.link_header and (document.page.link_header or number > 1):
            return self._to(next_in_header(document.page))
        if navigate.link_header:
            node = way_on(document, "navigate.link_header", sink)
        elif navigate.pager:
            node = numbered_link(document, navigate.pager, number, sink)
        elif navigate.next:
            node = sink.control(document, "navigate.next", navigate.next, "next").node
        elif navigate.load_more and not self._live:
            node = sink.control(document, "navigate.load_more", navigate.load_more, "more").node
        else:
            node = None
        if node is None:
            return None
        if (document.kind != "html" or node.tag == "link" or not self._live) and (url := link_of(document, node)):
            return self._to(url)
        return Way(element=Element(document, node))

    def _to(self, url: str | None) -> Way | None:
        # Where the session holds the position, one URL such as ?go=next serves every page; a repeat ends those.
        return Way(url=url) if url and (self._is_new(url) or not self._stateless) else None

    def _is_new(self, address: str) -> bool:
        new = address not in self._asked
        self._asked.add(address)
        return new

    def _check_repeat(self, previous: Document | None, number: int) -> None:
        """Past the end, many sites repeat a page. But so does one that ignores how it was asked for the second."""
        navigate = self._navigate
        counter = navigate.page or navigate.offset or navigate.cursor
        if previous is None or number != 2 or counter is None or navigate.total:
            return
        if navigate.cursor or way_on(previous, f"navigate.{navigate.paging}", self._sink) is not None:
            raise PagingFailed(
                f"{self._address.name} has more pages, but the second repeats the first: the site ignores the "
                f"parameter {counter.parameter}, or counts from another number. Correct navigate.{navigate.paging}."
            )

    async def _go(self, way: Way) -> Page | None:
        if way.element:
            return await self._click(way.element)
        if way.url:
            return await self._open(self._address.link(way.url))
        try:
            return await self._open(self._address.at(way.position, self._results))
        except BadStatus as missing:
            if missing.status not in GONE or self._navigate.cursor or not isinstance(way.position, int):
                raise
            # Many sites answer 404 past their last page. It is only the end if the page after it is missing too.
            step = 1 if self._navigate.page else self._progress.last_rows
            try:
                await self._open(self._address.at(way.position + step, self._results))
            except BadStatus as error:
                if error.status in GONE:
                    return None
            raise missing from None

    async def _click(self, element: Element) -> Page:
        await self._tab.click(element)
        return await self._login.checked(self._tab.page())

    async def _open(self, request: Request) -> Page:
        """A new login loses what steps set up, so with those it is the whole walk that begins again."""
        if self._stateless:
            return await self._login.keeping_on(lambda: self._login.checked(self._tab.open(request)))
        return await self._login.checked(self._tab.open(request))
