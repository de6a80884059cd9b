"""Reading the way on from a numbered pager or a cursor. Where there seems to be none, the healer has the last word."""

from driftkit.document import Document, Node, is_hidden, text
from driftkit.fetch.errors import PagingFailed
from driftkit.fetch.plan import Sink
from driftkit.spec import Target

_LINKS = "a, button, [role=link], [role=button]"
_CURRENT = "[aria-current], [class*=current], [class*=active], [class*=selected], span, strong, b, em"


def way_on(document: Document, name: str, sink: Sink) -> Node | None:
    """Any control that leads to a next page, for kinds of paging that don't declare one."""
    selector = {"css": "a[rel~=next]"} if document.kind == "html" else {}
    target = Target.model_validate({"describe": "the link to the next page", **selector})
    return sink.control(document, name, target, "next").node


def numbered_link(document: Document, pager: Target, number: int, sink: Sink) -> Node | None:
    """The link to the page after the one marked as current, or else after the `number`th."""
    areas = document.select(pager.selector) if pager.selector else []
    links = {_number(node): node for area in areas for node in area.css(_LINKS) if not is_hidden(node)}
    marked = {_number(node) for area in areas for node in area.css(_CURRENT)} - links.keys()
    for current in (*(marked if len(marked) == 1 else ()), number):
        if current is not None and current + 1 in links:
            return links[current + 1]
    return way_on(document, "navigate.pager", sink)


def cursor_of(document: Document, cursor: Target, sink: Sink) -> str | None:
    if document.kind != "html":
        control = sink.control(document, "navigate.cursor", cursor, "next")
        values = document.values(control.selector) if control.node is not None and control.selector else []
        return values[0] if values and values[0] != "false" else None
    if cursor.selector and (values := document.values(cursor.selector)):
        return values[0]
    if way_on(document, "navigate.cursor", sink) is not None:
        raise PagingFailed(
            f"{document.url} has a next page, but no cursor at {cursor.selector}. Correct navigate.cursor."
        )
    return None


def _number(node: Node) -> int | None:
    words = text(node).strip("[]() ")
    return int(words) if words.isdecimal() and len(words) < 10 else None
