"""The three portals behind one loopback origin."""

import time
from collections.abc import Sequence
from datetime import date
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Self

from driftkit_testbench.model import BenchError
from driftkit_testbench.portals import PORTALS
from driftkit_testbench.render.pen import element
from driftkit_testbench.routes import answer
from driftkit_testbench.site import Site
from driftkit_testbench.web import Request, Response, Server

DEFAULT_PORT = 8765
DECLARED_ORIGIN = f"{{{{ env_var('DRIFTKIT_BENCH_ORIGIN', 'http://127.0.0.1:{DEFAULT_PORT}') }}}}"


class Bench:
    """Serves `/claims`, `/invoices` and `/catalogue` inside a `with` block. `bench["claims"]` is one portal's site."""

    def __init__(self, seed: int = 0, *, port: int = 0, latency: float = 0, start: date | None = None) -> None:
        self.sites = {name: Site(portal, seed, start) for name, portal in PORTALS.items()}
        self.latency = latency
        self.requests: list[Request] = []
        self._port = port

    def __enter__(self) -> Self:
        try:
            self._server = Server(self.answer, self._port)
        except (OSError, OverflowError) as error:
            raise BenchError(f"Can't listen on port {self._port} ({error}). Choose another port.") from error
        self._port = self._server.server_port
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def __getitem__(self, portal: str) -> Site:
        if portal not in self.sites:
            raise BenchError(f"There is no portal {portal!r}. Choose from: {', '.join(self.sites)}")
        return self.sites[portal]

    def site_of(self, table: str) -> Site:
        sites = {name: site for site in self.sites.values() for name in site.portal.tables}
        if table not in sites:
            raise BenchError(f"There is no table {table!r}. Choose from: {', '.join(sites)}")
        return sites[table]

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    def answer(self, request: Request) -> Response:
        """Log and answer one request; this needs no server."""
        self.requests.append(request)
        time.sleep(self.latency)
        if site := self.sites.get(request.path.strip("/").partition("/")[0]):
            try:
                return answer(site, request)
            except (ValueError, OverflowError) as error:
                return Response(f"Bad request: {error}", 400, "text/plain; charset=utf-8")
        if request.path == "/robots.txt":
            return Response("User-agent: *\nDisallow: /*/account/\n", content_type="text/plain")
        if request.path == "/":
            links = (element("a", escape(f"{p.brand}: {p.heading}"), href=f"/{p.name}") for p in PORTALS.values())
            return Response(element("h1", "Test bench") + "".join(element("p", link) for link in links))
        return Response("Not found", 404, "text/plain")

    def write_project(self, folder: Path, portals: Sequence[str] = tuple(PORTALS), approve: str = "review") -> None:
        """Write a data repo for these portals, aimed at this bench."""
        names = [f"{kind}/{self[portal].portal.name}.yml" for portal in portals for kind in ("sources", "contracts")]
        for name in ("driftkit.yml", *names):
            text = files(__package__).joinpath("project").joinpath(name).read_text("utf-8")
            text = text.replace(DECLARED_ORIGIN, self.origin).replace("approve: review", f"approve: {approve}")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
