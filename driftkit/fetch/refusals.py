"""Stopping at a CAPTCHA or a block. These are answers, not failures to try again."""

from driftkit.document import Document, Page, UnreadablePage, parse
from driftkit.gate.guard import GuardedPage, Kind, page_kind

_CHALLENGE_IN_FORM = "form [class*=captcha i], form [name*=captcha i], form [data-sitekey]"


def kind_of(page: Page) -> Kind | None:
    try:
        return page_kind(parse(page, "html"))
    except UnreadablePage:
        return None


def stop_if_captcha(document: Document) -> None:
    """On the way to logging in, where a challenge may also be just one part of the form."""
    if document.root.css(_CHALLENGE_IN_FORM) or page_kind(document) == "captcha":
        raise GuardedPage(document.url, "captcha")
