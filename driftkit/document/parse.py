"""Chooses how to parse a page. The other formats' libraries are loaded only when a page needs them."""

import re
from urllib.parse import urlsplit

from driftkit.document.base import Document
from driftkit.document.html import HtmlDocument
from driftkit.document.page import Page, UnreadablePage
from driftkit.spec.selector import Selector

_HTML_START = re.compile(
    r"(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body|table|div|meta)\b", re.I | re.S
)
_JSON_START = re.compile(r"""\{\s*["}]|\[\s*[\[{\]"]|\)\]\}'""")
_SHEET_TYPES = ("csv", "tab-separated", "comma-separated", "ms-excel")
_START = 1024


def format_of(page: Page) -> str:
    """Servers mislabel downloads and serve login pages under any label, so the body's start outranks the label."""
    label = page.content_type.partition(";")[0].lower()
    if page.body.startswith(b"PK\x03\x04"):
        return "xlsx"
    start = page.text(_START).lstrip()
    if _HTML_START.match(start):
        return "html"
    path = urlsplit(page.final_url or page.url).path.lower()
    if start.startswith("<"):
        return (
            "xml"
            if "html" not in label and ("xml" in label or start.startswith("<?xml") or path.endswith(".xml"))
            else "html"
        )
    if "json" in label or path.endswith(".json") or _JSON_START.match(start):
        return "json"
    if any(kind in label for kind in _SHEET_TYPES) or path.endswith((".csv", ".tsv")):
        return "csv"
    return "html"


def parse(page: Page, format: str = "auto", embedded: str | None = None) -> Document:
    """Parse a page as html, json, xml, csv or xlsx. `embedded` is the CSS selector of JSON inside an HTML page.

    An HTML page stays HTML whatever was expected, so that a login or error page can be recognised as one.
    """
    found = format_of(page)
    if format == "auto" or (found == "html" and _HTML_START.match(page.text(_START).lstrip()) and format != "xml"):
        format = found
    if format == "html" or (embedded and found == "html"):
        document = HtmlDocument(page)
        return _embedded(document, embedded) if embedded else document
    if format == "xml":
        from driftkit.document.xml_data import XmlDocument

        return XmlDocument(page)

    from driftkit.document import json_data, sheet_data, sheets

    if format == "xlsx":
        return sheet_data.SheetDocument(page, "xlsx", sheets.xlsx_sheets(page.body, page.url))
    if page.body.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadablePage(f"{page.url} is an old .xls workbook, which driftkit can't read. Download CSV or XLSX.")
    if format == "json":
        return json_data.JsonDocument(page, json_data.load(page.text(), page.url))
    return sheet_data.SheetDocument(page, "csv", {"": sheets.csv_lines(page.text(), page.url)})


def _embedded(document: HtmlDocument, css: str) -> Document:
    from driftkit.document.json_data import JsonDocument, load

    selector = Selector("css", css)
    nodes = document.select(selector)
    if not nodes:
        raise UnreadablePage(
            f"{document.url}: nothing matches embedded: {css}. Check that the page still has that script."
        )
    texts = document.values(selector) if "::attr(" in css else [node.text() for node in nodes]
    values = [load(text, document.url, embedded=True) for text in texts]
    return JsonDocument(document.page, values[0] if len(values) == 1 else values, document.base_url)
