"""Pages whose records aren't in their own markup: drawn by a script, embedded as JSON, framed or in a shadow root."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from urllib.parse import urlencode

from driftkit_testbench.exports import as_json, keyed
from driftkit_testbench.model import Record
from driftkit_testbench.render.frame import frame
from driftkit_testbench.render.lists import block
from driftkit_testbench.render.pen import Pen, element

ATTACH = """
const host = document.currentScript.previousElementSibling, template = host.firstElementChild;
host.attachShadow({mode: 'open'}).append(document.querySelector('style').cloneNode(true), template.content);
template.remove();
"""


def _page(pen: Pen, content: str) -> str:
    return frame(pen, pen.portal.heading, element("h1", pen.portal.heading) + content)


def grid_page(pen: Pen, query: Mapping[str, str], *, virtual: bool) -> str:
    portal = pen.portal
    settings = {
        "api": f"/{portal.name}/api?{urlencode(query)}",
        "columns": [
            {"key": column.css.replace("-", "_"), "css": pen.name(column.css), "label": column.label}
            for column in pen.design.columns
        ],
        "names": {"id": pen.name(portal.listing.name), **{part: pen.name(part) for part in ("grid", "head", "row")}},
        "virtual": virtual,
    }
    script = files(__package__).joinpath("grid.js").read_text("utf-8")
    return _page(pen, element("p", "Loading…", data_grid=json.dumps(settings)) + element("script", script))


def embedded_page(pen: Pen, records: Sequence[Record]) -> str:
    state = as_json({"props": {"items": [keyed(pen, record) for record in records]}})
    return _page(pen, element("script", state, id="state", type="application/json"))


def framed_page(pen: Pen) -> str:
    return _page(pen, element("iframe", src=f"/{pen.portal.name}/all", title="Records", width=1180, height=600))


def whole_page(pen: Pen, records: Sequence[Record]) -> str:
    return _page(pen, block(pen, records, pen.portal.listing.name))


def shadow_page(pen: Pen, records: Sequence[Record]) -> str:
    template = element("template", block(pen, records, pen.portal.listing.name))
    return _page(pen, element("record-list", template) + element("script", ATTACH))
