import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest

from driftkit.document import Page, parse
from driftkit.evidence.redact import Redactor
from driftkit.extract import Selectors
from driftkit.heal import Layout
from driftkit.spec import table_from
from support.repo import SWAPPED, claims_page


@pytest.fixture
def redact():
    """Gives the table, and the snapshot of a page that is read with its declared selectors."""

    def redact(
        body, spec, content_type="text/html; charset=utf-8", url="https://a.test/", key=b"k", inputs=None, **more
    ):
        table = table_from(spec, locale="en_US")
        content = body if isinstance(body, bytes) else body.encode()
        page = Page(url, content, content_type, datetime(2026, 1, 1, tzinfo=UTC), inputs=inputs or {})
        declared = Selectors.declared(table)
        layout = Layout(rows=declared.rows, fields=declared.fields)
        return table, Redactor(table, key, **more).snapshot(parse(page, table.format, table.embedded), layout)

    return redact


@pytest.fixture
def healed(repo, portal):
    """The id of the pending heal of `paid`, after its column has changed places with `billed`."""
    repo.build()
    portal.routes["/claims"] = claims_page(order=SWAPPED)
    return repo.build()["claims"].fields["paid"].heal_id


@pytest.fixture
def found_in():
    """Gives each (file, string) where one of the strings is under a folder, in any case, however it is packed."""

    def contents(path):
        raw = path.read_bytes()
        yield raw
        if raw.startswith(b"\x1f\x8b"):
            yield gzip.decompress(raw)
        elif raw.startswith(b"PAR1"):
            yield repr(pq.read_table(path).to_pydict()).encode()
        elif raw.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                yield from map(archive.read, archive.namelist())
        elif raw.startswith(b"SQLite format"):
            with closing(sqlite3.connect(path)) as database:
                yield "\n".join(database.iterdump()).encode()

    def found_in(root, strings):
        spellings = {
            each: (each.lower(), each.encode("unicode_escape").decode().replace("\\x", "\\u00").lower())
            for each in strings
        }
        found = set()
        for path in filter(lambda path: path.is_file(), root.rglob("*")):
            text = b"\n".join(contents(path)).decode(errors="replace").lower()
            name = path.relative_to(root).as_posix()
            found |= {(name, each) for each, forms in spellings.items() if any(form in text for form in forms)}
        return found

    return found_in
