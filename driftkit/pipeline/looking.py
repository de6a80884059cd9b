"""Reading a page of a listing at once, since its rows decide whether there is another."""

import json
from dataclasses import dataclass

from driftkit.document import Document, Page
from driftkit.extract import PageText
from driftkit.heal import Layout
from driftkit.heal.model import digest
from driftkit.pipeline.batches import Batcher
from driftkit.pipeline.conversion import Conversion
from driftkit.pipeline.pile import Pile
from driftkit.pipeline.reader import Reader
from driftkit.pipeline.workshop import Workshop

# Such a page takes a few milliseconds, for which a thread would keep the interpreter from the event loop anyway.
# Handing it over and back would add a fifth.
SMALL_BYTES = 64_000


@dataclass(frozen=True)
class Look:
    document: Document
    found: tuple[Layout, PageText] | None
    """None for a real "no results" page."""
    rows: int
    digest: str


async def look(shop: Workshop, reader: Reader, page: Page) -> Look:
    if len(page.body) <= SMALL_BYTES and reader.layouts:
        document = reader.parse(page)
        found = reader.known(document) or await shop.reading(reader.read_now, document)
    else:
        document = await shop.reading(reader.parse, page)
        found = await shop.reading(reader.read_now, document)
    text = found[1] if found else PageText(0, {}, [])
    # What belongs to the page, such as its number, would make every repeat look new.
    own = [values for name, values in text.columns.items() if not reader.table.fields[name].page]
    return Look(document, found, text.count, digest(sorted(page.inputs.items()), json.dumps(own)))


def has_known_row(reader: Reader, conversion: Conversion, page: Page, found: tuple[Layout, PageText]) -> bool:
    batcher = Batcher(reader.table)
    batcher.add(page, *found)
    keys = conversion.keys(reader, Pile(reader.table, batcher.finish()))
    return bool(reader.past.with_keys(keys).num_rows)
