"""From a document to typed Arrow columns: read the text, clean it up, settle each column's format, convert."""

from driftkit.extract.clean import CleanUpFailed
from driftkit.extract.convert import MISFITS, Converted, convert
from driftkit.extract.read import PageText, Selectors, read
from driftkit.extract.reader import Format
from driftkit.extract.types import arrow_type, items_of, readings
from driftkit.extract.words import is_null_word

__all__ = [
    "MISFITS",
    "CleanUpFailed",
    "Converted",
    "Format",
    "PageText",
    "Selectors",
    "arrow_type",
    "convert",
    "is_null_word",
    "items_of",
    "read",
    "readings",
]
