"""Walking one start to the end of its pages. Whenever the end is in doubt, the run fails."""

from dataclasses import replace
from urllib.parse import urlencode

from driftkit.access import Permit
from driftkit.document import Page, parse, text
from driftkit.fetch.engine import Element, Tab
from driftkit.fetch.errors import GONE, BadStatus, PagingFailed
from driftkit.fetch.links import link_of, next_in_header
from driftkit.fetch.login import Login
from driftkit.fetch.pagers import cursor_of, numbered_link, way_on
from driftkit.fetch.plan import Sighting, Sink
from driftkit.fetch.request import Request
from driftkit.fetch.starts import Beginning
from driftkit.fetch.steps import Steps
from driftkit.fetch.tally import Tally
from driftkit.fetch.templates import Value, build_request, headers_of, render
from driftkit.fetch.totals import stated_total
from driftkit.spec import Table, Target


class Listing:
    """After a new login it can be walked again: the pages that it has seen are then passed through, not kept twice."""

    def __init__(self, table: Table, start: Beginning, permit: Permit, login: Login, sink: Sink, tally: Tally) -> None:
        self._table = table
        self._navigate = table.navigate
        self._start = start
        self._permit = permit
        self._login = login
        self._sink = sink
        self._tally = tally
        self._inputs = {name: str(value) for name, value in start.values.items()}
        self._kept: list[tuple[int, str]] = []
        self._digests: set[str] = set()
        self._names: set[str] = set()
        self._totals: list[int] = []
        self._rows = 0

    def first_request(self) -> Request:
        counter = self._navigate.page or self._navigate.offset
        return self._request(counter.first if counter else None)

    def name(self, url: str, number: int = 1) -> str:
        """A page's URL, with a fragment where the URL alone doesn't tell it from the table's other pages."""
        navigate = self._navigate
        hidden = navigate.post or navigate.steps or navigate.headers
        parts = dict(self._inputs) if hidden and not navigate.follow else {}
        if number > 1 and (navigate.post or navigate.steps or url in self._names):
            parts["page"] = str(number)
        return f"{url}{'&' if '#' in url else '#'}{urlencode(parts)}" if parts else url

    async def walk(self, tab: Tab, *, live: bool) -> None:
        self._tab, self._live = tab, live
        self._asked: set[str] = set()
        page: Page | None = await self._arrive()
        navigate, number = self._navigate, 0
        previous: Document | None = None
        while page is not None:
            number += 1
            if not (navigate.paging or navigate.total):
                self._tally.count()
                return await self._sink.take(self.named(page, number))
            sighting = await self._look(page, number)
            if sighting is None:
                self._check_repeat(previous, number)
                break
            previous = sighting.document
            if (navigate.stop_at_known and sighting.reached_known) or self._tally.has_enough:
                self._tally.complete = False
                return None
            page = await self._turn(sighting, number)
        return self._reconcile()

    async def _arrive(self) -> Page:
        navigate, request = self._navigate, self.first_request()
        page = await self._open(request)
        if navigate.steps:
            began_with_goto = not (navigate.start or navigate.sitemap or navigate.follow)
            steps = list(enumerate(navigate.steps))[began_with_goto:]
            page = await Steps(self._tab, self._sink, self._login, self._goto).run(steps, self._start.values)
        if navigate.infinite_scroll:
            await self._tab.scroll(None)
            page = await self._login.checked(self._tab.page())
        if navigate.load_more and self._live:
            page = await self._load_all(page, navigate.load_more)
        self._first_url = page.url
        self._asked.update((request.url, page.final_url or page.url))
        return page

    async def _load_all(self, page: Page, more: Target) -> Page:
        """In a browser the rows pile up on one page, which is read at the end."""
        while not self._tally.has_enough:
            document = parse(page)
            node = self._sink.control(document, "navigate.load_more", more, "more").node
            if node is None:
                break
            self._tally.count()
            page = await self._click(Element(document, node))
            if text(parse(page).root) == text(document.root):
                break
        return page

    async def _look(self, page: Page, number: int) -> Sighting | None:
        """None if the page only repeats an earlier one."""
        if number <= len(self._kept):
            return Sighting(parse(page, self._table.format, self._table.embedded), *self._kept[number - 1])
        self._tally.count()
        sighting = await self._sink.look(self.named(page, number))
        if sighting.rows and sighting.digest in self._digests:
            return None
        self._digests.add(sighting.digest)
        self._kept.append((sighting.rows, sighting.digest))
        self._rows += sighting.rows
        if target := self._navigate.total:
            total = stated_total(sighting.document, target, self._table.name)
            self._totals += [] if total is None else [total]
        return sighting

    def _check_repeat(self, previous: Document | None, number: int) -> None:
        """Past the end, many sites repeat a page. But so does one that ignores the way it was asked for the second."""
        navigate = self._navigate
        if previous is None or number != 2 or self._totals:
            return
        counter = navigate.page or navigate.offset
        if counter and way_on(previous, f"navigate.{navigate.paging}", self._sink) is not None:
            raise PagingFailed(
                f"{self._first_url} has more pages, but the second repeats the first: the site ignores the parameter "
                f"{counter.parameter}, or counts from another number. Correct navigate.{navigate.paging}."
            )

    async def _turn(self, sighting: Sighting, number: int) -> Page | None:
        """The page after this one, or None at the end."""
        navigate, document = self._navigate, sighting.document
        if navigate.page or navigate.offset:
            return await self._count_on(sighting, number)
        if navigate.cursor:
            cursor = cursor_of(document, navigate.cursor, self._sink)
            if cursor is None or not self._is_new(f"cursor {cursor}"):
                return None
            if cursor.startswith(("http://", "https://")):
                return await self._follow(cursor)
            return await self._open(
                self._request(int(cursor) if isinstance(cursor, Number) and cursor.isdecimal() else cursor)
            )
        if navigate.link_header:
            if document.page.link_header or number > 1:
                return await self._follow(next_in_header(document.page))
            node = way_on(document, "navigate.link_header", self._sink)
        elif navigate.pager:
            node = numbered_link(document, navigate.pager, number, self._sink)
        elif navigate.next:
            node = self._sink.control(document, "navigate.next", navigate.next, "next").node
        elif navigate.load_more and not self._live:
            node = self._sink.control(document, "navigate.load_more", navigate.load_more, "more").node
        else:
            return None
        if node is None:
            return None
        if (document.kind != "html" or not self._live) and (url := link_of(document, node)):
            return await self._follow(url)
        return await self._click(Element(document, node))

    async def _count_on(self, sighting: Sighting, number: int) -> Page | None:
        rows = sum(rows for rows, _ in self._kept[:number])
        if not sighting.rows or (self._totals and rows == self._totals[-1]):
            return None
        page, offset = self._navigate.page, self._navigate.offset
        position = page.first + number if page else rows + (offset.first if offset else 0)
        try:
            return await self._open(self._request(position))
        except BadStatus as missing:
            if missing.status not in GONE:
                raise
            # Many sites answer 404 past their last page. It is only the end if the page after it is missing too.
            try:
                await self._open(self._request(position + (1 if page else sighting.rows)))
            except BadStatus as error:
                if error.status in GONE:
                    return None
            raise missing from None

    async def _follow(self, url: str | None) -> Page | None:
        if url is None or not self._is_new(url):
            return None
        first = self.first_request()
        same_origin = url.split("/")[:3] == first.url.split("/")[:3]
        return await self._open(Request(url, headers=first.headers if same_origin else {}))

    def _is_new(self, address: str) -> bool:
        new = address not in self._asked
        self._asked.add(address)
        return new

    async def _goto(self, template: str) -> Page:
        url = self._permit.resolve(render(template, self._start.values, in_url=True))
        return await self._open(Request(url, headers=headers_of(self._navigate, self._start.values)))

    async def _click(self, element: Element) -> Page:
        await self._tab.click(element)
        return await self._login.checked(self._tab.page())

    async def _open(self, request: Request) -> Page:
        """After steps, a new login loses what they set up, so there the whole walk has to begin again."""
        if keeps_state(self._table):
            return await self._login.checked(self._tab.open(request))
        return await self._login.keeping_on(lambda: self._login.checked(self._tab.open(request)))

    def _request(self, position: Value | None) -> Request:
        navigate, start = self._navigate, self._start
        values, parameter = dict(start.values), None
        if counter := navigate.page or navigate.offset or navigate.cursor:
            if counter.parameter in navigate.placeholders:
                values[counter.parameter] = "" if position is None else position
            elif position is not None:
                parameter = (counter.parameter, position)
        if navigate.steps and self._kept and parameter:
            return build_request(navigate, self._first_url, values, parameter)
        url = self._permit.resolve(render(start.url, values, in_url=True)) if start.is_template else start.url
        return build_request(navigate, url, values, parameter)

    def named(self, page: Page, number: int = 1) -> Page:
        name = self.name(page.url, number)
        self._names.add(page.url)
        if name == page.url and not self._inputs:
            return page
        return replace(page, url=name, inputs=self._inputs, final_url=page.final_url or page.url)

    def _reconcile(self) -> None:
        target = self._navigate.total
        if target is None or not (self._rows or self._totals):
            return
        if not self._totals:
            raise PagingFailed(
                f"{self._first_url} doesn't state its total where navigate.total looks "
                f"({target.selector or target.describe}), so the listing may be incomplete. Correct that selector."
            )
        # Rows may come and go during a long walk; it must reach the smaller of the first and the last figure.
        total = min(self._totals[0], self._totals[-1])
        if self._rows < total:
            raise PagingFailed(
                f"{self._first_url} states a total of {total:,} rows, but its {len(self._kept):,} page(s) "
                f"held {self._rows:,}. Check the paging under navigate, and whether the portal caps its results."
            )
        self._tally.stated_total = (self._tally.stated_total or 0) + total


def keeps_state(table: Table) -> bool:
    """Whether the portal may be keeping this table's search in the session, where another would replace it."""
    navigate = table.navigate
    searches = any(step.fill or step.select or step.click for step in navigate.steps)
    return searches or bool(navigate.post and navigate.post.form is not None and (navigate.next or navigate.pager))
