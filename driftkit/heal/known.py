"""Rung 1: read a page with a layout that is already known, unless the page shows drift."""

from collections.abc import Iterable

from driftkit.document import Document
from driftkit.extract import PageText, read
from driftkit.heal import onerow
from driftkit.heal.layout import Layout
from driftkit.heal.lists.drift import fits
from driftkit.spec import Table


def read_known(document: Document, table: Table, layouts: Iterable[Layout]) -> tuple[Layout, PageText] | None:
    """The first layout that fits the page, with what it reads. Those with unresolved targets are tried last."""
    reads: list[tuple[Layout, PageText]] = []
    for layout in sorted(layouts, key=lambda layout: len(layout.unresolved)):
        if not any(layout.fields.values()) or not _covers(layout, table):
            continue
        found = next(
            (known for other, known in reads if (other.rows, other.fields) == (layout.rows, layout.fields)), None
        )
        if found is None:
            found = read(document, table, layout.selectors)
            reads.append((layout, found))
        if (table.rows is None or fits(document, table, layout, found)) and _traces_fit(document, table, layout, found):
            return layout, found
    return None


def _covers(layout: Layout, table: Table) -> bool:
    return layout.fields.keys() == {name for name, field in table.fields.items() if field.on_page}


def _traces_fit(document: Document, table: Table, layout: Layout, found: PageText) -> bool:
    for name, trace in layout.traces.items():
        nodes = [node for node in found.cells.get(name, ())[:1] if node is not None]
        if onerow.drift_of(document, table.fields[name], nodes, trace):
            return False
    return True
