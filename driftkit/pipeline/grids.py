"""What the table or grid around a run's rows says of itself."""

from collections.abc import Iterator

from driftkit.document import Grid, Node, table_of
from driftkit.extract import read
from driftkit.pipeline.reader import Reader

# aria-rowcount takes in header, filter and totals rows.
_OTHER_ROWS = 5


def headers(reader: Reader) -> tuple[str, ...]:
    return tuple({header: None for grid in _grids(reader) for header in Grid(grid).headers if header})


def unread_rows(reader: Reader, count: int) -> Iterator[str]:
    """A grid may draw only some of its rows. That is raised with a new layout, so promoting it settles the matter."""
    if reader.table.navigate.paging or (reader.memory.history.runs and not reader.heals):
        return
    for grid in _grids(reader):
        stated = grid.attributes.get("aria-rowcount") or ""
        if stated.isdecimal() and len(stated) < 19 and int(stated) > count + _OTHER_ROWS:
            yield f"the grid says that it has {stated} rows, and only {count} were read; declare how to page"


def _grids(reader: Reader) -> Iterator[Node]:
    """On one page of each layout."""
    for document, layout in {layout.id: (document, layout) for document, layout in reader.samples}.values():
        rows = read(document, reader.table, layout.selectors).rows if layout.rows and document.kind != "json" else ()
        if len(rows) and (grid := table_of(rows[0])) is not None:
            yield grid
