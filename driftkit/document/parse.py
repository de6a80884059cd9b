"""Chooses how to parse a page."""

from driftkit.document.base import Document
from driftkit.document.html import HtmlDocument
from driftkit.document.page import Page


def parse(page: Page, format: str = "auto", embedded: str | None = None) -> Document:
    return HtmlDocument(page)
