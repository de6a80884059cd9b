"""Picks the list that a page is about, among the sets of like elements that the healer finds."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from statistics import mean

from driftkit.document import Document, Node, label_of, lineage, text
from driftkit.extract import Selectors, is_null_word, read
from driftkit.heal import KnownRows
from driftkit.heal.lists.brief import Brief
from driftkit.heal.lists.labels import Labels, pieces, spaced
from driftkit.heal.lists.precedent import Precedent
from driftkit.heal.lists.records import MOST_PIECES, Group, groups_on, selector_of
from driftkit.heal.lists.rows import is_banner
from driftkit.heal.lists.sheet import Sheet
from driftkit.heal.shapes import family_of, shape_of
from driftkit.spec import Selector, Table, table_from

LOOKED_AT = 12  # records of each set
SHORTLIST = 5
# A list's merit is in log-odds: the logs of its rows and of the values in one, and these.
ENOUGH_ROWS, ENOUGH_VALUES = 200, 8
HEADED = 2.0
FIGURES = 1.5  # for numbers and dates, which menus lack
ALL_LINKS = -2.5
SET_ASIDE = -4.0
WORDLESS = -6.0  # a calendar or a pager
IRREGULAR = -3.0  # times the variation in the number of values: a page's sections are alike only in markup
PAIR_VARIES = 0.2  # two elements that differ more are a page's halves
CLOSE = 2.0
ONE_KIND = 0.65  # of a column's values are of one broad kind; those of one record are of many
_HEADER_ROW = "th + th, [role=columnheader]"
LEAST_MERIT = 2.5  # three records of two values


def best_list(
    documents: Sequence[Document], name: str, examples: Sequence[str]
) -> tuple[Sheet | None, Selector | None]:
    """The list, judged on the first page, and the rows of another that is nearly as good. It must show the examples."""
    document, table = documents[0], _bare(name)
    groups = _possible(document)
    if examples:
        groups = [group for group in groups if _shows(group.rows, examples)]
    merits = {group: merit for group in groups if (merit := _merit(group)) > -math.inf}
    ranked = sorted(merits, key=lambda group: -merits[group])[:SHORTLIST]
    brief = Brief(table, (), KnownRows(), Precedent(table, KnownRows(), []), {}, {}, {}, ())
    for group in ranked:
        is_worth_it = merits[group] >= LEAST_MERIT or (examples and len(group.rows) > 1) or document.kind != "html"
        selector = selector_of(group, document, brief) if is_worth_it else None
        if selector and (sheet := sheet_of(documents, selector)):
            rivals = (each for each in ranked if merits[each] > merits[group] - CLOSE and not each.touches(group))
            return sheet, next((selector_of(each, document, brief) for each in rivals), None)
    return None, None


def sheet_of(documents: Sequence[Document], selector: Selector) -> Sheet | None:
    pages = [(each, read(each, _bare("rows"), Selectors(selector, {})).rows) for each in documents]
    found = [(each, [row for row in rows if each.kind != "html" or not is_banner(row)] or rows) for each, rows in pages]
    return Sheet(selector, [page for page in found if len(page[1])]) if len(found[0][1]) else None


def _shows(nodes: Sequence[Node], examples: Sequence[str]) -> bool:
    words = " ".join(map(text, nodes)).casefold()
    links = " ".join(link.attrs.get("href") or "" for node in nodes for link in node.css("a[href]"))
    return all(example.casefold() in words or example in links for example in examples)


def are_pairs(rows: Sequence[Node]) -> bool:
    """Whether the rows are one record's labels and values, and not records."""
    if len(rows) < 2 or len(set(filter(None, Labels(rows).headers))) > 2:
        return False
    found = [list(pieces(row)) for row in rows]
    labels = [
        {label_of(node) for node in [*row.css("input,select,textarea"), *(node for node, _ in own)]} - {None}
        for row, own in zip(rows, found, strict=True)
    ]
    if 2 * sum(map(bool, labels)) > len(rows) and len(set().union(*labels)) >= 0.8 * sum(map(len, labels)):
        return True
    # Unmarked: words, then a value whose kind changes from row to row.
    if not all(0 < len(own) <= 2 and not any(map(str.isdecimal, own[0][1])) for own in found):
        return False
    kinds = Counter(family_of(shape_of(own[1][1])) for own in found if len(own) == 2 and not is_null_word(own[1][1]))
    return max(kinds.values(), default=0) < ONE_KIND * kinds.total() and len({own[0][1] for own in found}) == len(rows)


def _bare(name: str) -> Table:
    return table_from({"rows": {"describe": name}, "fields": {"value": {"describe": "a value"}}}, name)


def _possible(document: Document) -> list[Group]:
    groups = groups_on(document)
    if document.kind != "html":
        return [group for group in groups if group.rows[0].tag in ("li", "tr")]
    pairs = {row.mem_id for group in groups if are_pairs(spaced(group.rows, LOOKED_AT)) for row in group.rows}
    return [
        group
        for group in groups
        if (len(group.rows) > 1 or group.is_plainly_rows)
        if not any(at.mem_id in pairs for at in islice(lineage(group.rows[0]), 2))
        # What has column headers inside is a table, or a section with one.
        if not any(row.css_first(_HEADER_ROW) for row in spaced(group.rows, LOOKED_AT))
    ]


def _merit(group: Group) -> float:
    found = [list(pieces(row)) for row in spaced(group.rows, LOOKED_AT)]
    sizes = [len(own) for own in found]
    headers = {header for header in group.labels.headers if header and not header.isdecimal()}
    if not 0 < max(sizes) <= MOST_PIECES or (len(group.rows) < 2 and len(headers) < 2):
        return -math.inf
    values = [pair for own in found for pair in own]
    distinct = len({words for _, words in values}) / len(found)
    variation = mean(abs(size - mean(sizes)) for size in sizes) / mean(sizes)
    if len(group.rows) == 2 and variation > PAIR_VARIES and not headers:
        return -math.inf
    is_wordless = not any(len(words) > 2 for _, words in values)
    is_linked = mean(any(at.tag in ("a", "button", "label") for at in lineage(node)) for node, _ in values) > 0.9
    has_figures = mean(any(sign.isdecimal() for _, words in own for sign in words) for own in found)
    return (
        math.log(min(len(group.rows), ENOUGH_ROWS))
        + 2 * math.log(min(distinct, ENOUGH_VALUES))
        + HEADED * (len(headers) > 1)
        + FIGURES * has_figures
        + ALL_LINKS * (is_linked and distinct < 2)
        + WORDLESS * is_wordless
        + SET_ASIDE * group.is_set_aside
        + IRREGULAR * variation
    )
