"""Which address of a portal gives what."""

from collections.abc import Mapping
from datetime import date

from driftkit_testbench.model import Record
from driftkit_testbench.render.frame import panel
from driftkit_testbench.render.pages import list_page, record_page
from driftkit_testbench.render.pen import element
from driftkit_testbench.site import Site
from driftkit_testbench.web import Request, Response


def answer(site: Site, request: Request) -> Response:
    if site.login and (refusal := site.login.intercept(request, site.pen)):
        return refusal
    name = request.path.removeprefix(f"/{site.portal.name}").strip("/")
    if not name:
        return _listing(site, request.query)
    return _record(site, name)


def _matching(site: Site, query: Mapping[str, str]) -> tuple[Record, ...]:
    if "from" not in query and "to" not in query:
        return site.world.listed
    last = date.fromisoformat(query["to"]) if "to" in query else site.world.today
    first = date.fromisoformat(query["from"]) if "from" in query else site.world.after(-site.portal.window).today
    return site.world.between(first, last)


def _listing(site: Site, query: Mapping[str, str]) -> Response:
    number = max(1, int(query.get("page", 1)))
    kept = {name: value for name, value in query.items() if name in ("from", "to")}
    return Response(list_page(site.world, site.pen.design, _matching(site, query), number, kept))


def _record(site: Site, name: str) -> Response:
    portal, record = site.portal, site.world.find(name)
    if record and portal.detail and (portal.keeps_old_pages or record in site.world.listed):
        return Response(record_page(site.world, site.designs[portal.detail.name], record))
    return Response(panel(site.pen, "Page not found", element("p", "There is nothing at this address.")), 404)
