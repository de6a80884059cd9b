"""One source's way onto the network: scope, robots.txt, pace, redirects and retries around each request."""

import asyncio
import zlib
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, replace

import aiohttp
from yarl import URL

from driftkit.access import Clock, Credentials, Pacer, Permit, Robots, origin_of, shown
from driftkit.document import Page
from driftkit.errors import OutOfScope
from driftkit.fetch.bodies import read_body, read_file
from driftkit.fetch.cookies import cookie_jar
from driftkit.fetch.errors import GONE, BadStatus, FetchFailed, LeftScope, SessionExpired, answered
from driftkit.fetch.origins import Origins
from driftkit.fetch.refusals import kind_of
from driftkit.fetch.request import Request
from driftkit.fetch.retry import MAX_RETRY_AFTER_SECONDS, TRANSIENT_STATUSES, Transient, retrying, seconds_to_wait
from driftkit.gate.guard import GuardedPage

# Single sign-on takes five or six hops; browsers give up at twenty.
MAX_REDIRECTS = 20
# Slow reports take a minute before their first byte. The total stops a server that drips.
TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=15, sock_read=60)
# A longer Crawl-delay is a way of saying no, and obeying it would look like a hang.
MAX_CRAWL_DELAY_SECONDS = 3600
REDIRECTS = frozenset({301, 302, 303, 307, 308})


@dataclass(frozen=True)
class Reply:
    """The end of a chain of redirects, whatever its status."""

    url: URL
    status: int
    headers: Mapping[str, str]
    body: bytes
    redirected: bool
    links: str | None


class Client:
    def __init__(self, permit: Permit, credentials: Credentials, origins: Origins, clock: Clock) -> None:
        self.permit = permit
        self.credentials = credentials
        self.clock = clock
        self._origins = origins
        self._sessions: dict[tuple[str, int | None] | None, aiohttp.ClientSession] = {}
        self._obeys_robots = permit.scope.robots == "obey"
        self._trial = asyncio.Lock()
        self._accepted = False
        self._rejection: tuple[dict[str, str], Reply] | None = None

    async def get(self, request: Request) -> Page:
        """The page, or an error that says why not."""
        url = parse_url(request.url)
        if url.scheme == "file":
            body, content_type = read_file(self.permit.file(url), request.url)
            return Page(request.url, body, content_type, self.clock.now())
        reply = await self.send(request)
        page = self.page(request, reply)
        conditional = "If-None-Match" in request.headers or "If-Modified-Since" in request.headers
        if not (reply.status == 304 and conditional):
            self.check_status(page, login=request.login)
        return page

    async def send(self, request: Request) -> Reply:
        def attempts() -> Awaitable[Reply]:
            return retrying(lambda: self._follow(request), request.url, self.clock, once=request.login)

        if self._accepted or request.anonymous:
            return await attempts()
        # Until the secret headers have worked once, one request at a time tries them: many could lock the account.
        if headers := dict(self.credentials.headers_for(origin_of(parse_url(request.url)))):
            async with self._trial:
                if self._rejection and self._rejection[0] == headers:
                    return self._rejection[1]
                if not self._accepted:
                    reply = await attempts()
                    self._accepted = reply.status not in (401, 403)
                    self._rejection = (headers, reply) if reply.status == 401 else None
                    return reply
        return await attempts()

    async def admit(self, url: URL, method: str = "GET", *, login: bool = False) -> Pacer:
        """Check a request against the scope and robots.txt. Send it within `async with` what this returns."""
        name = self.permit.check(url, method, login=login)
        origin = self._origins[name]
        if self._obeys_robots:
            if origin.robots is None:
                origin.robots = asyncio.create_task(self._read_robots(name))
            robots = origin.robots.result() if origin.robots.done() else await asyncio.shield(origin.robots)
            if not robots.allows(str(url)):
                raise OutOfScope(
                    f"{name}/robots.txt disallows {shown(url.path)}, so it was not requested. If the site's owner "
                    "agreed to it, set scope.robots: ignore (not with basis: public)."
                )
        return origin.pacer

    def check_status(self, page: Page, *, login: bool = False) -> None:
        """Raise unless the status says that this is the page that was asked for."""
        if 200 <= page.status < 300 and page.status not in (202, 206):
            return
        kind = None if page.status in GONE else kind_of(page)
        if kind == "captcha" or (kind == "block" and page.status != 401 and not login):
            raise GuardedPage(page.url, kind)
        if (page.status == 401 or kind == "login") and not login:
            raise SessionExpired(f"{page.url} {answered(page.status)}")
        raise BadStatus(page.url, page.status, shown(page.final_url) if page.final_url else None)

    def _check_transient(self, page: Page, retry_after: str | None, pacer: Pacer) -> None:
        """Raise Transient if trying again may help. Retry-After holds back the whole origin."""
        if page.status in TRANSIENT_STATUSES:
            if kind_of(page) == "captcha":
                raise GuardedPage(page.url, "captcha")
            rest = seconds_to_wait(retry_after, self.clock)
            if rest <= MAX_RETRY_AFTER_SECONDS:
                pacer.pause(rest)
            raise Transient(answered(page.status), retry_after=rest)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _follow(self, request: Request, *, for_robots: bool = False) -> Reply:
        url = parse_url(request.url)
        home = origin_of(url)
        for hop in range(MAX_REDIRECTS + 1):
            try:
                if for_robots:
                    pacer = self._origins[self.permit.check(url)].pacer
                else:
                    pacer = await self.admit(url, request.method, login=request.login)
            except OutOfScope as error:
                if not hop:
                    raise
                raise LeftScope(f"{request.url} redirects, and {error}", url.path) from None
            async with pacer:
                reply = await self._exchange(request, url, redirected=hop > 0)
            if reply.status in TRANSIENT_STATUSES:
                self._check_transient(self.page(request, reply), reply.headers.get("Retry-After"), pacer)
            if request.relayed or reply.status not in REDIRECTS or "Location" not in reply.headers:
                return reply
            url = parse_url(reply.headers["Location"], url)
            if reply.status <= 303:
                request = replace(request, method="GET", body=None, content_type=None)
            if origin_of(url) != home:
                if request.login and request.body:
                    raise OutOfScope(f"{request.url} passes the login on to {shown(url)}; it was not sent there.")
                request = replace(request, headers={})
        raise FetchFailed(f"{request.url} redirects in a loop (over {MAX_REDIRECTS} times), last to {shown(url)}.")

    async def _exchange(self, request: Request, url: URL, *, redirected: bool) -> Reply:
        origin = origin_of(url)
        headers = {**request.headers, **({} if request.anonymous else self.credentials.headers_for(origin))}
        if request.content_type:
            headers.setdefault("Content-Type", request.content_type)
        try:
            async with self._session(url, has_jar=not request.relayed).request(
                request.method,
                url,
                headers=headers,
                data=request.body,
                allow_redirects=False,
                proxy=self._origins[origin].proxy,
            ) as response:
                body = await read_body(response, request.url)
                if request.login:
                    for name, cookie in response.cookies.items():
                        self.credentials.hide_cookie(name, cookie.value)
                links = ", ".join(response.headers.getall("Link", ())) or None
                return Reply(url, response.status, response.headers, body, redirected, links)
        except aiohttp.ClientSSLError as error:
            cause = getattr(error, "certificate_error", None) or error.os_error
            raise FetchFailed(
                f"{origin} failed the TLS check: {cause}. For a private authority, set SSL_CERT_FILE."
            ) from None
        except TimeoutError:
            raise Transient("stalled until the time limit", stalled=True) from None
        except aiohttp.ClientConnectorError as error:
            raise Transient(f"can't be reached: {error.os_error.strerror or 'no connection'}") from None
        except (aiohttp.ClientPayloadError, zlib.error):
            raise Transient("arrived cut short or damaged") from None
        except aiohttp.ClientError:
            raise Transient("dropped the connection or didn't speak HTTP") from None

    def _session(self, url: URL, *, has_jar: bool) -> aiohttp.ClientSession:
        """Cookies ignore scheme and port, which origins don't; so each pair has its own jar."""
        key = (url.scheme, url.port) if has_jar else None
        if key not in self._sessions:
            session = self._sessions[key] = aiohttp.ClientSession(
                connector=self._origins.connector,
                connector_owner=False,
                cookie_jar=cookie_jar(self.credentials, url, self.clock) if has_jar else aiohttp.DummyCookieJar(),
                headers={"User-Agent": self.permit.user_agent, "Accept-Encoding": "gzip"},
                auto_decompress=False,
                timeout=TIMEOUT,
                max_field_size=64 * 1024,
                max_line_size=64 * 1024,
            )
            # Left on, aiohttp repeats a dropped request at once, behind the pacer's back. It has no public switch.
            session._retry_connection = False
        return self._sessions[key]

    def page(self, request: Request, reply: Reply) -> Page:
        return Page(
            self.credentials.redact(request.url),
            self.credentials.scrub(reply.body),
            reply.headers.get("Content-Type", ""),
            self.clock.now(),
            status=reply.status,
            etag=_validator(reply, "ETag"),
            last_modified=_validator(reply, "Last-Modified"),
            link_header=reply.links,
            final_url=self.credentials.redact(str(reply.url)) if reply.redirected else None,
        )

    async def _read_robots(self, origin: str) -> Robots:
        """RFC 9309, 2.3.1: a 4xx means no rules, and a 5xx or no answer means that nothing may be fetched."""
        request = Request(f"{origin}/robots.txt", anonymous=True)
        try:
            reply = await retrying(lambda: self._follow(request, for_robots=True), request.url, self.clock)
            if reply.status >= 500:
                raise BadStatus(request.url, reply.status)
        except LeftScope as error:
            if error.path == "/robots.txt":
                raise
            return Robots()  # sent to a sign-on page, like every other path: the site has none
        except FetchFailed as error:
            raise FetchFailed(f"{error} Until robots.txt answers, nothing else is requested.") from None
        robots = Robots(reply.body if reply.status < 300 else b"")
        if robots.interval > MAX_CRAWL_DELAY_SECONDS:
            raise OutOfScope(f"{request.url} asks for {robots.interval:.0f} s between requests, which is over an hour.")
        self._origins[origin].pacer.slow_to(robots.interval)
        return robots


def _validator(reply: Reply, name: str) -> str | None:
    """Only one that can be stored and sent back as it came."""
    value = reply.headers.get(name)
    return value if value and value.isascii() and value.isprintable() else None


def parse_url(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text)) if base else URL(text)
        _ = url.port
    except ValueError:
        raise FetchFailed(f"{shown(text)} is not a valid URL.") from None
    return url
