"""A fetched page: everything that reading it needs, so that a saved one replays exactly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from driftkit.errors import RunFailed


class UnreadablePage(RunFailed):
    """The body isn't in the format that it should be in, or a selector can't be applied to it."""


@dataclass(frozen=True)
class Page:
    url: str
    body: bytes = field(repr=False)
    content_type: str
    fetched_at: datetime
    status: int = 200
    inputs: Mapping[str, str] = field(default_factory=dict)
    """What led to this page: the parent's key, form values, a window's dates."""
    etag: str | None = None
    last_modified: str | None = None
    link_header: str | None = None
    final_url: str | None = None
    """Where redirects ended, if not at `url`, which stays the address that was asked for."""

    def text(self, limit: int | None = None) -> str:
        """The body, or its first bytes, decoded by its BOM, its header or its own declaration, else as UTF-8."""
        return html_to_unicode(self.content_type, self.body[:limit])[1]


def is_garbled(page: Page, text: str) -> bool:
    """Whether the page declares no encoding and isn't UTF-8, so that some of its letters were lost."""
    if "\ufffd" not in text or "\ufffd".encode() in page.body:
        return False
    return not (http_content_type_encoding(page.content_type) or html_body_declared_encoding(page.body))
