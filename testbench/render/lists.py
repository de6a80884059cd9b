"""Many records on a page: a table, a table with two rows a record, an ARIA grid or cards."""

from collections.abc import Sequence
from decimal import Decimal
from html import escape
from itertools import groupby

from driftkit_testbench.canaries import CANARIES
from driftkit_testbench.design import Column
from driftkit_testbench.model import Record
from driftkit_testbench.render.pen import Pen, element

GROUPS = {"money": "Amounts", "date": "Dates"}
SECOND_ROW = 3  # how many columns the `split` layout moves to a record's second row


def block(pen: Pen, records: Sequence[Record], name: str) -> str:
    """The whole list, with `name` as its id."""
    layout, body = pen.design.layout, rows(pen, records)
    if layout == "cards":
        return pen.wrap(pen.tag("div", "cards", body, id=pen.name(name)))
    if layout == "grid":
        head = pen.tag("div", "grid-head", _header(pen), role="rowgroup")
        body = pen.tag("div", "grid-body", body + _totals(pen, records), role="rowgroup")
        return pen.wrap(pen.tag("div", "grid", head + body, role="grid", id=pen.name(name)))
    inner = element("thead", _header(pen)) + element("tbody", body + _totals(pen, records))
    return pen.wrap(pen.tag("table", "results", inner, id=pen.name(name)))


def rows(pen: Pen, records: Sequence[Record]) -> str:
    written, last_day = [], None
    for index, record in enumerate(records):
        day = record[pen.portal.dated_by]
        if pen.design.day_headings and day != last_day:
            written.append(_day_heading(pen, pen.text(pen.design.columns[0], day)))
        last_day = day
        moved = {c.shows: records[(index + c.offset) % len(records)][c.shows] for c in pen.design.columns if c.offset}
        write = _card if pen.design.layout == "cards" else _record_rows
        written.append(write(pen, {**record, **moved}, "odd" if index % 2 else "even"))
    return "\n".join(written)


def _across(pen: Pen) -> tuple[Column, ...]:
    """The columns that have a header."""
    below = _below(pen)
    return tuple(column for column in pen.design.columns if column not in below)


def _below(pen: Pen) -> list[Column]:
    movable = [column for column in pen.design.columns if column.place != "title"]
    return movable[-min(SECOND_ROW, len(movable) // 2) :] if pen.design.layout == "split" else []


def _width(pen: Pen) -> int:
    return sum(not column.hidden for column in _across(pen)) + pen.design.checkboxes


def _row(pen: Pen, parts: str, cells: str) -> str:
    if pen.design.layout == "grid":
        return pen.tag("div", parts, cells, role="row")
    return pen.tag("tr", parts, cells)


def _plain_cell(pen: Pen, inner: str, span: int = 1, *, header: bool = False) -> str:
    wide = span if span > 1 else None
    if pen.design.layout == "grid":
        role, style = "columnheader" if header else "gridcell", wide and f"flex:{wide}"
        return element("div", inner, role=role, aria_colspan=wide, style=style)
    return element("th" if header else "td", inner, colspan=wide)


def _checkbox(pen: Pen, *, header: bool = False) -> str:
    box = element("input", type="checkbox", aria_label="Select all" if header else "Select", value=CANARIES["input"])
    return _plain_cell(pen, box, header=header) if pen.design.checkboxes else ""


def _header(pen: Pen) -> str:
    design, cells = pen.design, [_checkbox(pen, header=True)]
    for number, column in enumerate(_across(pen)):
        label = escape(column.label)
        if design.sort_icons:
            icon = pen.tag("i", "icon", "unfold_more", aria_hidden="true") if design.salt % 2 else " ▲▼"
            hint = pen.tag("span", "sr-only", " (click to sort)")
            label = element("a", label + icon + hint, href=f"?sort={number}&sid={CANARIES['url']}")
        if design.layout == "grid":
            place = number + 1 + design.checkboxes
            cells.append(pen.slot("div", column, label, role="columnheader", aria_colindex=place))
        else:
            cells.append(pen.slot("th", column, label, scope="col"))
    return (_groups(pen) if design.grouped_header else "") + _row(pen, "head", "".join(cells))


def _groups(pen: Pen) -> str:
    attributes = pen.portal.listing.attributes
    titles = [GROUPS.get(attributes[column.shows].kind) for column in _across(pen) if not column.hidden]
    runs = groupby([None] * pen.design.checkboxes + titles)
    cells = (_plain_cell(pen, pen.say(title) if title else "", len(list(run)), header=True) for title, run in runs)
    return _row(pen, "head groups", "".join(cells))


def _content(pen: Pen, column: Column, record: Record) -> str:
    html = pen.value(column, record)
    if pen.design.mobile_copies:
        copy = f"{column.label}: {pen.text(column, record[column.shows])}"
        html += pen.tag("span", "mobile", escape(copy), hidden="")
    return html


def _record_rows(pen: Pen, record: Record, stripe: str) -> str:
    design, across, shown = pen.design, _across(pen), pen.shown(record)
    cells = [_checkbox(pen)]
    for number, column in enumerate(across):
        if design.layout == "grid":
            if column in shown:
                place = number + 1 + design.checkboxes
                cells.append(
                    pen.slot("div", column, _content(pen, column, record), role="gridcell", aria_colindex=place)
                )
        elif column in shown:
            cells.append(pen.slot("td", column, _content(pen, column, record)))
        elif not column.hidden and (number == 0 or across[number - 1] in shown or across[number - 1].hidden):
            # A table can't leave a cell out, so each run of empty cells becomes one.
            run = next(groupby(across[number:], lambda other: other in shown or bool(other.hidden)))[1]
            cells.append(_plain_cell(pen, "", len(list(run))))
    first = _row(pen, f"row {stripe}", "".join(cells))
    if design.layout != "split":
        return first
    facts = " ".join(_fact(pen, column, record, "span") for column in _below(pen) if column in shown)
    return first + _row(pen, f"more {stripe}", _plain_cell(pen, facts, _width(pen)))


def _fact(pen: Pen, column: Column, record: Record, name: str) -> str:
    label = pen.tag("span", "label", escape(column.label) + ":")
    return pen.slot(name, column, f"{label} {pen.slot('span', column, _content(pen, column, record))}", own=False)


def _card(pen: Pen, record: Record, stripe: str) -> str:
    parts = [element("input", type="checkbox", aria_label="Compare")] if pen.design.checkboxes else []
    for column in pen.shown(record):
        if column.place == "facts":
            parts.append(_fact(pen, column, record, "div"))
        else:
            parts.append(pen.slot("h3" if column.place == "title" else "p", column, _content(pen, column, record)))
    return pen.tag("article", f"card {stripe}", "".join(parts), data_account=CANARIES["attribute"])


def _day_heading(pen: Pen, day: str) -> str:
    if pen.design.layout == "cards":
        return pen.tag("h2", "day", day)
    return _row(pen, "day", _plain_cell(pen, day, _width(pen)))


def _totals(pen: Pen, records: Sequence[Record]) -> str:
    if not pen.design.totals:
        return ""
    cells, labelled = [_plain_cell(pen, "")] if pen.design.checkboxes else [], False
    for column in _across(pen):
        amounts = [value for record in records if isinstance(value := record[column.shows], Decimal)]
        inner = escape(pen.text(column, sum(amounts, Decimal(0)))) if amounts else ""
        if not (amounts or labelled or column.hidden):
            inner, labelled = pen.say("Total"), True
        grid = pen.design.layout == "grid"
        cells.append(pen.slot("div" if grid else "td", column, inner, role="gridcell" if grid else None))
    return _row(pen, "row total", "".join(cells))
