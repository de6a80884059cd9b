"""Project defaults and `extends`, applied to trees so that an inherited value keeps its own position."""

from collections.abc import Mapping
from dataclasses import replace

from driftkit.errors import Problem
from driftkit.spec.values import suggest
from driftkit.spec.yaml_tree import MAX_VALUES, Node

# Far beyond any use, and keeps a generated chain from exhausting the stack.
MAX_CHAIN = 20
# A permission, a login and a history belong to one source.
_NOT_INHERITED = ("scope", "auth", "renamed_from")
# Setting one key of a group takes the others away.
_SELECTORS = {"css", "xpath", "json"}
_ALTERNATIVES = {
    "navigate": (
        {"start", "sitemap", "follow"},
        {"next", "pager", "page", "offset", "cursor", "link_header", "load_more", "infinite_scroll"},
    ),
    "post": ({"form", "json"},),
    **dict.fromkeys(("tables", "fields", "columns", "for_each", "form", "json", "headers"), ()),
}


def merge(base: Node, own: Node, key: str = "") -> Node:
    """Mappings merge key by key, anything else replaces, and `null` removes what was inherited."""
    if own.whole or not (isinstance(base.value, dict) and isinstance(own.value, dict)):
        return own
    entries = dict(base.entries)
    given = {name for name, node in own.entries.items() if node.value is not None}
    for group in _ALTERNATIVES.get(key, (_SELECTORS,)):
        if group & given:
            entries = {name: node for name, node in entries.items() if name not in group - given}
    for name, node in own.entries.items():
        if name not in entries:
            entries[name] = node
        elif node.value is None and node.raw != "":
            del entries[name]
        else:
            # A field may be called `form` or `post` too.
            entries[name] = merge(entries[name], node, "" if key in ("fields", "tables") else name)
    return own.holding(entries)


class Inheritance:
    """Resolves the sources of one project. None stands for one that can't be, for a reason in `problems`."""

    def __init__(self, files: Mapping[str, Node | None], defaults: Node | None, problems: list[Problem]) -> None:
        self._files = files
        self._defaults = defaults
        self._problems = problems
        self._sources: dict[str, Node | None] = {}

    def resolve(self, name: str) -> Node | None:
        source = self._source(name, ())
        if source is None or not isinstance(source.value, dict):
            return source
        for key in _NOT_INHERITED if name.startswith("_") else ():
            if node := source.entries.get(key):
                self._problems.append(node.complaint("this is never inherited; move it to each source", at_key=True))
        if (tables := source.entries.get("tables")) and tables.entries:
            resolved, values = {}, 0
            for table, own in tables.entries.items():
                resolved[table] = self._table(name, table, ()) or replace(own, flawed=True)
                if (values := values + resolved[table].size()) > MAX_VALUES:
                    text = f"with what it inherits, the source has more than {MAX_VALUES:,} values; split it"
                    self._problems.append(source.complaint(text))
                    return None
            source = source.holding(source.entries | {"tables": tables.holding(resolved)})
        if self._defaults is None:
            return source
        return merge(self._defaults if "scope" in source.entries else self._defaults.without("scope"), source)

    def _source(self, name: str, chain: tuple[str, ...]) -> Node | None:
        if name not in self._sources:
            own = self._files[name]
            link = own.entries.get("extends") if own else None
            if own and link and isinstance(link.value, str):
                chain = (*chain, name)
                fine = self._can_follow(link, link.value, chain, self._files)
                base = self._source(link.value, chain) if fine else None
                own = merge(base.without(*_NOT_INHERITED), own) if base else None
            self._sources[name] = own
        return self._sources[name]

    def _tables(self, source: str) -> dict[str, Node]:
        node = self._source(source, ()) if source in self._files else None
        return node.entries["tables"].entries if node and "tables" in node.entries else {}

    def _table(self, source: str, name: str, chain: tuple[str, ...]) -> Node | None:
        own = self._tables(source)[name]
        link = own.entries.get("extends")
        if not link or not isinstance(link.value, str):
            return own
        base_source, _, base_name = link.value.rpartition(".")
        base_source = base_source or source
        if base_source in self._files and self._source(base_source, ()) is None:
            return None
        near = [base_source] if base_source in self._files else self._files
        known = {f"{other}.{table}": None for other in near for table in self._tables(other)}
        chain = (*chain, f"{source}.{name}")
        fine = self._can_follow(link, f"{base_source}.{base_name}", chain, known)
        base = self._table(base_source, base_name, chain) if fine else None
        return merge(base.without("renamed_from"), own) if base else None

    def _can_follow(self, link: Node, name: str, chain: tuple[str, ...], known: Mapping[str, object]) -> bool:
        if name not in known:
            self._problems.append(link.complaint(f"there is no {name} to extend; {suggest(name, known)}"))
        elif name in chain:
            self._problems.append(link.complaint(f"{' → '.join((*chain, name))} is a cycle; remove one extends"))
        elif len(chain) > MAX_CHAIN:
            self._problems.append(link.complaint(f"the chain is longer than {MAX_CHAIN}; extend its base directly"))
        else:
            return True
        return False
