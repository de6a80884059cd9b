"""An ordinary scraper that trusts the declared selectors: the protocol's example, and a floor to compare with."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import yaml
from selectolax.lexbor import LexborHTMLParser, LexborNode

from driftkit_testbench.scoring.protocol import Answer, Run, answer_requests

DATES = {"en_US": "%m/%d/%Y", "de_DE": "%d.%m.%Y", "en_GB": "%d %b %Y"}


def build(request: dict[str, Any]) -> Answer:
    runs = []
    for table in request["tables"]:
        name, _, table_name = table.partition(".")
        source = yaml.safe_load(Path(request["project"], "sources", f"{name}.yml").read_text("utf-8"))
        try:
            runs.append(Run(table=table, status="landed", rows=tuple(_rows(source, table_name))))
        except ValueError as error:
            runs.append(Run(table=table, status="failed", reason=str(error)))
    return Answer(runs=tuple(runs))


def _rows(source: dict[str, Any], name: str) -> list[dict[str, Any]]:
    table, origin = source["tables"][name], source["scope"]["origins"][0]
    navigate, nodes = table["navigate"], []
    if "follow" in navigate:
        parent, _, link = navigate["follow"].partition(".")
        nodes = [_page(urljoin(origin, row[link])) for row in _rows(source, parent)]
    path = navigate.get("start")
    while path:
        page = _page(urljoin(origin, path))
        nodes += page.css(table["rows"]["css"])
        following = page.css_first(navigate["next"]["css"])
        path = following.attributes["href"] if following else None
    if not nodes:
        raise ValueError("no rows")
    return [{key: _value(node, field, source["locale"]) for key, field in table["fields"].items()} for node in nodes]


def _page(url: str) -> LexborNode:
    with build_opener(ProxyHandler({})).open(url) as response:
        root = LexborHTMLParser(response.read().decode()).root
    assert root
    return root


def _value(row: LexborNode, field: dict[str, Any], locale: str) -> object:
    css, _, link = field["css"].partition("::")
    texts = [(node.attributes["href"] or "") if link else node.text().strip() for node in row.css(css)]
    if not texts and not field.get("nullable"):
        raise ValueError(f"nothing matches {css}")
    if field.get("many"):
        return texts
    if not texts or texts[0] == "—":
        return None
    if field.get("type") == "date":
        return datetime.strptime(f"{texts[0]}Z", f"{DATES[locale]}%z").date().isoformat()
    if field.get("type") == "decimal":
        return re.sub(r"[^\d,]" if locale == "de_DE" else r"[^\d.]", "", texts[0]).replace(",", ".")
    return texts[0]


if __name__ == "__main__":
    answer_requests(build)
