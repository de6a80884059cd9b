"""Rung 1: read a page with a layout that is already known, unless the page shows drift."""

from collections.abc import Iterable

from driftkit.document import Document
from driftkit.extract import PageText, Selectors, read
from driftkit.heal import onerow
from driftkit.heal.layout import Layout
from driftkit.heal.lists.drift import fits
from driftkit.spec import Table


def read_known(document: Document, table: Table, layouts: Iterable[Layout]) -> tuple[Layout, PageText] | None:
    """The layout that fits the page, with what it reads. Of several, the first that finds the most fields."""
    reads: list[tuple[Selectors, PageText]] = []
    best: tuple[Layout, PageText] | None = None
    most = -1
    for layout in layouts:
        if not any(layout.fields.values()) or not _covers(layout, table):
            continue
        found = next((known for selectors, known in reads if selectors == layout.selectors), None)
        if found is None:
            found = read(document, table, layout.selectors)
            reads.append((layout.selectors, found))
        filled = sum(any(found.columns[name]) for name in layout.fields)
        if filled <= most or (layout.records and not fits(document, table, layout, found)):
            continue
        if _traces_fit(document, table, layout, found):
            best, most = (layout, found), filled
            if filled == len(layout.fields):
                break
    return best


def _covers(layout: Layout, table: Table) -> bool:
    return layout.fields.keys() == {name for name, field in table.fields.items() if field.on_page}


def _traces_fit(document: Document, table: Table, layout: Layout, found: PageText) -> bool:
    for name, trace in layout.traces.items():
        nodes = [node for node in found.cells.get(name, ())[:1] if node is not None]
        if onerow.drift_of(document, table.fields[name], nodes, trace):
            return False
    return True
