"""Redesigns of lists, in the folders that `tools.onerow.cases` describes, and harder variants of them."""

import gzip
import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from driftkit.document import Grid, cell_of, children, table_of
from driftkit.spec import Table, table_from
from tools.onerow.cases import Case, Side

DECLARED = ("describe", "type", "many", "nullable", "pattern")
HEADERS = "thead > tr, [role=row]:has(> [role=columnheader])"


@dataclass(frozen=True)
class ListCase(Case):
    rows: dict[str, str]

    def list_table(self, selectors: bool = True) -> Table:
        def target(stated: dict[str, Any]) -> dict[str, Any]:
            declared = {key: stated[key] for key in DECLARED if stated.get(key)}
            return declared | ({"css": stated["selector"]} if selectors else {})

        fields = {name: target(stated) for name, stated in self.fields.items()}
        key = {"key": list(self.key)} if self.key else {}
        stated = {"navigate": {"start": "/"}, "mode": "replace", "rows": target(self.rows), "fields": fields, **key}
        return table_from(stated, locale="en_US")

    def edited(self, edit: Callable[[LexborHTMLParser], None]) -> "ListCase":
        pages = []
        for page in self.after.pages:
            edit(tree := LexborHTMLParser(page))
            pages.append(tree.html or "")
        return replace(self, after=replace(self.after, pages=pages))

    def without(self, name: str) -> "ListCase":
        """With a field's true elements deleted. In a table the column goes whole, with its header, as it would."""
        selector = self.fields[name]["after_selector"].partition("::")[0]

        def delete(tree: LexborHTMLParser) -> None:
            found = [node for row in tree.css(self.rows["after_selector"]) if (node := row.css_first(selector))]
            cells = [cell for node in found if (cell := cell_of(node)) and _words(cell) == _words(node)]
            if cells and len(cells) == len(found):
                found = list({node.mem_id: node for node in cells + _headers_over(cells[0], tree)}.values())
            for node in found:
                node.decompose(recursive=False)

        return self.edited(delete)

    def shuffled(self, seed: int) -> "ListCase":
        """With the columns in another order, each under its header."""

        def shuffle(tree: LexborHTMLParser) -> None:
            widths = {len(children(row)) for row in tree.css(self.rows["after_selector"])}
            if len(widths) == 1 and (heads := _lines(tree, HEADERS, widths)):
                for parts in heads + _lines(tree, self.rows["after_selector"], widths):
                    markup = [part.html or "" for part in parts]
                    random.Random(seed).shuffle(markup)
                    if row := parts[0].parent:
                        row.inner_html = "".join(markup)

        return self.edited(shuffle)


def load(folders: Sequence[Path]) -> Iterator[ListCase]:
    for file in sorted(file for folder in folders for file in folder.rglob("case.json")):
        stated = json.loads(file.read_text("utf-8"))
        if stated["rows"]:
            before, after = (_side(file.parent / side, stated["expected"][side]) for side in ("before", "after"))
            exact, key = stated["compare"] == "exact", stated.get("key") or ()
            yield ListCase(stated["id"], stated["id"], stated["fields"], key, exact, before, after, stated["rows"])


def _side(folder: Path, expected: Sequence[Sequence[dict[str, Any]]]) -> Side:
    numbers = range(1, len(expected) + 1)
    pages = [gzip.decompress((folder / f"{n}.html.gz").read_bytes()).decode("utf-8", "replace") for n in numbers]
    return Side([f"http://site.test/{n}" for n in numbers], pages, [row for page in expected for row in page])


def _headers_over(cell: LexborNode, tree: LexborHTMLParser) -> list[LexborNode]:
    """This column's cells in the header, wherever that is. One that spans other columns too is narrowed instead."""
    row, table = cell.parent, table_of(cell)
    if row is None or table is None:
        return []
    place = [part.mem_id for part in children(row)].index(cell.mem_id)
    if table.tag != "table" or not table.css_first("th"):
        return [parts[place] for parts in _lines(tree, "tr, [role=row]", {len(children(row))})]
    grid, own = Grid(table), []
    lines = (line for line in table.css("tr") if not line.css_first("td:not(thead td)"))
    for header in {found.mem_id: found for line in lines if (found := grid.cell_at(line, place))}.values():
        if (span := int(header.attrs.get("colspan") or 1)) > 1:
            header.attrs["colspan"] = str(span - 1)
        else:
            own.append(header)
    return own


def _lines(tree: LexborHTMLParser, selector: str, widths: set[int]) -> list[list[LexborNode]]:
    return [parts for row in tree.css(selector) if len(parts := children(row)) in widths]


def _words(node: LexborNode) -> list[str]:
    return node.text(separator=" ").split()
