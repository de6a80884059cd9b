"""One record on a page: a definition list, a two-column table, a read-only form or tiles."""

import json
from collections.abc import Sequence
from html import escape

from driftkit_testbench.design import Column
from driftkit_testbench.model import Record
from driftkit_testbench.render.pen import Pen, element


def sheet(pen: Pen, record: Record, name: str) -> str:
    """The record's block, with `name` as its id."""
    shown = pen.shown(record)
    top = "".join(
        pen.slot("h1" if column.place == "title" else "p", column, pen.value(column, record))
        for column in shown
        if column.place in ("title", "hero")
    )
    facts = "".join(_fact(pen, column, record) for column in shown if column.place == "facts")
    container = {"terms": "dl", "pairs": "table", "form": "form"}.get(pen.design.layout, "div")
    sections = "".join(
        element("section", element("h2", escape(column.label)) + pen.slot("div", column, pen.value(column, record)))
        for column in shown
        if column.place == "section"
    )
    inner = top + pen.wrap(pen.tag(container, pen.design.layout, facts)) + sections
    return pen.wrap(pen.tag("article", "sheet", inner, id=pen.name(name)))


def _fact(pen: Pen, column: Column, record: Record) -> str:
    label, value, layout = escape(column.label), pen.value(column, record), pen.design.layout
    if pen.design.mobile_copies:
        value += pen.tag("span", "mobile", escape(pen.text(column, record[column.shows])), hidden="")
    if layout == "terms":
        return pen.slot("dt", column, label, own=False) + pen.slot("dd", column, value)
    if layout == "pairs":
        return pen.slot("tr", column, element("th", label, scope="row") + pen.slot("td", column, value), own=False)
    if layout == "tiles":
        return pen.slot("div", column, pen.slot("b", column, value) + pen.tag("span", "label", label), own=False)
    name = f"f{pen.design.columns.index(column)}"
    box = pen.slot("input", column, id=name, readonly="", value=pen.text(column, record[column.shows]))
    return pen.slot("div", column, element("label", label, for_=name) + box, own=False)


def related(pen: Pen, others: Sequence[Record]) -> str:
    """Links to other records with an amount each: near misses for anything that looks for this page's own."""
    attributes = pen.portal.listing.attributes
    listed = pen.portal.listing.design.columns
    title = next(column for column in listed if column.place == "title")
    amount = next(column for column in listed if attributes[column.shows].kind == "money")
    items = (
        element("a", escape(str(other[title.shows])), href=pen.href(other))
        + pen.slot("span", amount, escape(pen.text(amount, other[amount.shows])))
        for other in others
    )
    inner = element("h2", "See also") + element("ul", "".join(element("li", item) for item in items))
    return pen.tag("aside", "related", inner)


def structured_data(pen: Pen, record: Record) -> str:
    """A product's JSON-LD. The `stale` kind still quotes the recommended price as the price."""
    kind = pen.design.structured
    if kind == "none":
        return ""
    offer = {"@type": "Offer", "price": str(record["rrp" if kind == "stale" else "price"]), "priceCurrency": "GBP"}
    product = {
        "@type": "Product",
        "sku": record["sku"],
        "name": record["name"],
        "description": record["summary"],
        "brand": {"@type": "Brand", "name": record["brand"]},
        "color": record["finishes"],
        "releaseDate": str(record["added_on"]),
        "offers": [offer] if kind == "graph" else offer,
    }
    data = {"@graph": [{"@type": "WebSite", "name": pen.portal.brand}, product]} if kind == "graph" else product
    text = json.dumps({"@context": "https://schema.org", **data}).replace("<", "\\u003c")
    return element("script", text, type="application/ld+json")
