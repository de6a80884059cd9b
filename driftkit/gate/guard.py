"""Tell a login, error, block, CAPTCHA or maintenance page from one that holds data. These are never healed."""

import re
from dataclasses import dataclass
from typing import Literal

from driftkit.document import Document, Node, is_hidden, lineage, text
from driftkit.errors import NotADataPage
from driftkit.gate import phrases
from driftkit.spec import Table

Kind = Literal["login", "captcha", "block", "maintenance", "error"]

BRIEF = 400  # characters of content: a notice and little else, so any of its words may say what the page is
NOTICE = 1_500  # with explanations and help, where only the title and headings may say it
HEADLINE = 90  # a longer heading is a sentence about something, not a notice
HEADLINE_SHARE = 0.3  # of a heading that the phrase must make up, so that a record named after one isn't taken for it
RECORD_PARTS = 4  # labelled values or rows from which a page plainly shows data

_SURROUNDINGS = "nav, footer, aside, select, dialog:not([open]), [role=navigation], [role=contentinfo], [role=banner]"
_PASSWORD = "input[type=password i], input[autocomplete=one-time-code], input[autocomplete=current-password]"
_USERNAME = "input[type=email i], input[autocomplete~=username], input[name*=user i], input[name*=login i]"
_HANDOVER = "input[name=SAMLRequest], input[name=SAMLResponse]"
_CHALLENGE = ", ".join(
    f"[{attribute}*={word} i]:not(script, style, link)"
    for attribute in ("class", "id", "src", "name", "action")
    for word in ("captcha", "turnstile", "challenge-form")
)
_ADVICE: dict[Kind, str] = {
    "login": "is a login page. The session is missing or has expired: check the source's `auth`",
    "captcha": "is a CAPTCHA or a browser check, which driftkit doesn't get around. Ask the portal's owner for access",
    "block": "says that access is refused. Check `scope.rate_limit` and the account's rights with the portal's owner",
    "maintenance": "says that the portal is down for maintenance. Build again later",
    "error": "is an error page. Open it in a browser, and build again once it shows data",
}
_STATUS: dict[int, Kind] = {401: "login", 403: "block", 429: "block", 451: "block", 503: "maintenance"}
_NOTICES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("captcha", phrases.CAPTCHA),
    ("login", phrases.SIGNED_OUT),
    ("maintenance", phrases.MAINTENANCE),
    ("block", phrases.BLOCK),
    ("error", phrases.ERROR),
)


class GuardedPage(NotADataPage):
    """A page that the guard refused. After a `kind` of "login", logging in again may help."""

    def __init__(self, url: str, kind: Kind) -> None:
        super().__init__(url, kind)
        self.url, self.kind = url, kind

    def __str__(self) -> str:
        return f"{self.url} {_ADVICE[self.kind]}."


@dataclass(frozen=True)
class _Content:
    """A page without its menus, footers and hidden parts."""

    text: str
    size: int
    """Characters outside links."""
    headlines: tuple[str, ...]
    has_records: bool


def guard(document: Document, table: Table) -> None:
    """Raise `GuardedPage` unless the page may hold the table's data."""
    if kind := page_kind(document, table):
        raise GuardedPage(document.url, kind)


def page_kind(document: Document, table: Table | None = None) -> Kind | None:
    """What stands in place of the data, or None if nothing seems to."""
    if document.page.status >= 400:
        return _kind_by_content(document) or _STATUS.get(document.page.status, "error")
    if table is not None and _shows_declared_data(document, table):
        return None
    return _kind_by_content(document)


def _shows_declared_data(document: Document, table: Table) -> bool:
    """Whether several of the YAML's own selectors find values. One alone, such as `h1`, matches on any page."""
    selectors = [field.selector for field in table.fields.values() if field.selector]
    rows = table.rows.selector if table.rows else None
    # A login page in place of a JSON reply can't be asked a JMESPath question.
    readable = all(each.kind != "json" for each in selectors) == (document.kind != "json")
    if len(selectors) < 2 or (table.rows and not rows) or not readable:
        return False
    records: list[Node | None] = [*document.select(rows)[:RECORD_PARTS]] if rows else [None]
    needed = max(2 if rows else 3, (len(selectors) + 1) // 2)
    return any(sum(any(document.values(s, record)) for s in selectors) >= needed for record in records)


def _kind_by_content(document: Document) -> Kind | None:
    if document.kind != "html":
        return _kind_of_reply(document)
    content, root = _content(document), document.root
    if content.size > NOTICE * 4:
        return None
    asks_password = any(in_content(node) for node in root.css(_PASSWORD))
    titled_login = any(_headed(phrases.LOGIN, line) for line in content.headlines)
    if content.has_records:
        # Old portals lay their login form out as a table.
        return "login" if asks_password and titled_login and content.size <= BRIEF else None
    if asks_password and (titled_login or content.size <= BRIEF):
        return "login"
    if content.size > NOTICE:
        return None
    if root.css_first(_HANDOVER) or (titled_login and (root.css_first(_USERNAME) or content.size <= BRIEF)):
        return "login"
    for kind, pattern in _NOTICES:
        if any(_headed(pattern, line) for line in content.headlines):
            return kind
        if content.size <= BRIEF and pattern.search(content.text):
            return kind
    if any(phrases.BARE_ERROR.fullmatch(line) for line in (*content.headlines, content.text)):
        return "error"
    if content.size <= BRIEF and root.css_first(_CHALLENGE) and not root.css_first("textarea:not([name*=captcha])"):
        return "captcha"
    return None


def _kind_of_reply(document: Document) -> Kind | None:
    """An endpoint's complaint: a short body that is about an error and has no list of records."""
    body = document.page.body
    if document.kind not in ("json", "xml") or len(body) > NOTICE:
        return None
    words = phrases.fold(document.page.text())
    if not phrases.ERROR_REPLY.search(words) or re.search(r"\[\s*\{", re.sub(r'"errors"\s*:\s*\[', "", words)):
        return None
    return next((kind for kind, pattern in _NOTICES if pattern.search(words)), "error")


def _headed(pattern: re.Pattern[str], line: str) -> bool:
    return any(
        len(part) <= HEADLINE and (found := pattern.search(part)) and len(found[0]) >= HEADLINE_SHARE * len(part)
        for part in re.split(r"\s[|·•–—-]\s|[:.!,]\s", line)
    )


def in_content(node: Node) -> bool:
    return not is_hidden(node) and all(outer.tag not in ("nav", "footer", "aside") for outer in lineage(node))


def _content(document: Document) -> _Content:
    body = document.root.css_first("body") or document.root
    words = text(body)
    size = len(words)
    if size <= NOTICE * 20:
        for part in body.css(_SURROUNDINGS):
            if part.parent is not None and in_content(part.parent):
                words = words.replace(text(part), "", 1)
        size = len(words) - sum(len(text(link)) for link in body.css("a") if in_content(link))
    headings = [node for node in body.css("h1, h2, [role=alert]") if in_content(node)][:3]
    titles = [node.text(strip=True) for node in document.root.css("head > title")]
    cells = (node for node in body.css("td + td, th + td, dd, [role=gridcell], [role=cell]") if in_content(node))
    has_records = sum(bool(text(node)) for node, _ in zip(cells, range(RECORD_PARTS * 10), strict=False))
    headlines = tuple(phrases.fold(line) for line in (*titles, *map(text, headings)))
    return _Content(phrases.fold(words), size, headlines, has_records >= RECORD_PARTS)
