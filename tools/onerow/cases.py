"""Redesign cases on disk, and whether a value agrees with a case's key.

A case is a folder with `case.json`, `before/N.html.gz` and `after/N.html.gz`.
"""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from driftkit.spec import Table, table_from

SPARE_WORDS = 3  # a value may come with its label or unit


@dataclass(frozen=True)
class Side:
    """The pages before or after the change, with the right row for each."""

    urls: Sequence[str]
    pages: Sequence[str]
    rows: Sequence[dict[str, Any]]


@dataclass(frozen=True)
class Case:
    id: str
    family: str
    fields: dict[str, dict[str, Any]]
    key: Sequence[str]
    exact: bool
    before: Side
    after: Side

    def table(self, names: Sequence[str], selectors: bool = True) -> Table:
        fields = {}
        for name in names:
            stated = self.fields[name]
            fields[name] = {
                key: stated[key] for key in ("describe", "type", "many", "nullable", "pattern") if stated.get(key)
            }
            if selectors:
                fields[name]["css"] = stated["selector"]
        key = {"key": list(self.key)} if self.key and set(self.key) <= set(names) else {}
        return table_from({"navigate": {"start": "/"}, "mode": "replace", "fields": fields, **key}, locale="en_US")

    def anonymous(self) -> "Case":
        """With field names and descriptions that say nothing, so that only memory can find them."""
        names = {name: f"f{number}" for number, name in enumerate(self.fields)}
        fields = {names[name]: {**stated, "describe": "a value"} for name, stated in self.fields.items()}
        before, after = (
            replace(side, rows=[{names[name]: row[name] for name in names} for row in side.rows])
            for side in (self.before, self.after)
        )
        return replace(self, fields=fields, key=[names[name] for name in self.key], before=before, after=after)

    def agrees(self, name: str, got: Sequence[Any], side: Side) -> bool:
        want = [row[name] for row in side.rows]
        if self.exact:
            plain = Decimal if self.fields[name]["type"] == "decimal" else str
            return [value and plain(value) for value in map(_text, got)] == [
                value and plain(value) for value in map(_text, want)
            ]
        got, want = ([value for value in values if value] for values in (got, want))
        same = _same_link if self.fields[name]["type"] == "url" and not self.fields[name]["many"] else _same_text
        return bool(got) and len(got) == len(want) and all(map(same, got, want))


def load(folders: Sequence[Path]) -> Iterator[Case]:
    """The one-row cases under these folders."""
    for file in sorted(file for folder in folders for file in folder.rglob("case.json")):
        stated = json.loads(file.read_text("utf-8"))
        if stated["rows"] is None:
            before, after = (_side(file.parent, stated, side) for side in ("before", "after"))
            family = stated.get("family") or stated["id"].partition("-")[0]
            yield Case(
                stated["id"],
                family,
                stated["fields"],
                stated.get("key") or (),
                stated["compare"] == "exact",
                before,
                after,
            )


def words(value: Any) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", (" ".join(value) if isinstance(value, list) else str(value)).casefold())


def _side(folder: Path, stated: dict[str, Any], side: str) -> Side:
    rows = [page[0] for page in stated["expected"][side]]
    numbers = range(1, len(rows) + 1)
    if stated.get("key"):
        names = [str(row[stated["key"][0]]) for row in rows]
    else:
        names = [str(number) if stated["same_record"] else f"{side}-{number}" for number in numbers]
    pages = [
        gzip.decompress((folder / side / f"{number}.html.gz").read_bytes()).decode("utf-8", "replace")
        for number in numbers
    ]
    return Side([f"http://site.test/{name}" for name in names], pages, rows)


def _text(value: Any) -> str | None:
    return None if value in (None, []) else str(value)


def _same_text(got: Any, want: Any) -> bool:
    short, long = sorted((words(got), words(want)), key=len)
    if "".join(short) == "".join(long):
        return True
    extra = list((Counter(long) - Counter(short)).elements())
    is_part = bool(short) and len(extra) == len(long) - len(short)
    return is_part and (len(extra) <= len(long) // 10 or (len(extra) <= SPARE_WORDS and "".join(extra).isalpha()))


def _same_link(got: str, want: str) -> bool:
    found, wanted = urlsplit(unquote(got)), urlsplit(unquote(want))
    return found.path.endswith(wanted.path) and found.query == wanted.query
