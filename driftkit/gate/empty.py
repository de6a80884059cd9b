"""Tell a real "no results" page from one on which the rows selector has broken."""

import re
from collections import Counter

from driftkit.document import Document, Node, children, text
from driftkit.gate import phrases
from driftkit.gate.guard import BRIEF, in_content, page_kind
from driftkit.spec import Table

COMPARED_PARTS = 4  # records start alike, even where their optional parts differ
_NOT_VALUES = ("a", "th", "label", "option", "button", "script", "style")
_NOT_LISTS = ("thead", "tr", "form", "select", "fieldset")


def is_empty_result(document: Document, table: Table) -> bool:
    """Whether a page on which no rows matched says that there are none."""
    if table.empty and table.empty.selector and any(map(in_content, document.select(table.empty.selector))):
        return True
    if table.rows is None or page_kind(document):
        return False
    root = document.root
    if document.kind == "json":
        reply = document.page.text()
        return bool(re.search(r"\[\s*\]", reply)) and not re.search(r"\[\s*[{\[]", reply)
    if document.kind in ("csv", "xlsx"):
        return root.css_first("th") is not None and not any(map(text, root.css("td")))
    if document.kind == "xml":
        # Records are elements with several values; what is left is at most a count and a status.
        return sum(bool(node.text(deep=False, strip=True)) for node in root.css("body *")) <= COMPARED_PARTS
    if _lists_records(root):
        return False
    for node in root.css("body, body *"):
        if node.tag not in _NOT_VALUES and node.text(deep=False, strip=True):
            line = phrases.fold(text(node))
            if len(line) <= BRIEF and phrases.NO_RESULTS.search(line) and in_content(node):
                return True
    # A table with its header and no rows, unless a script may yet fill it.
    bare = (len(each.css("th")) > 1 and not any(map(text, each.css("td"))) for each in root.css("table"))
    return any(bare) and root.css_first("script") is None


def _lists_records(root: Node) -> bool:
    """Whether the content has a list of records after all, so that a "no results" is about something else."""
    for parent in root.css("body, body *:has(> * + *)"):
        if parent.tag in _NOT_LISTS:
            continue
        builds: Counter[tuple[str | None, ...]] = Counter()
        for child in children(parent):
            parts = [part for part in child.css("*") if part.text(deep=False, strip=True)]
            values = [part.text(deep=False) for part in parts if part.tag not in _NOT_VALUES]
            has_figure = any(character.isdigit() for value in values for character in value)
            if len(parts) > 1 and (has_figure or (child.tag == "tr" and len(values) > 1)):
                builds[child.tag, *(part.tag for part in parts[:COMPARED_PARTS])] += 1
        if max(builds.values(), default=0) > 1 and in_content(parent):
            return True
    return False
