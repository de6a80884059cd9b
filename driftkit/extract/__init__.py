"""From a document to typed Arrow columns: read the text, clean it up, settle each column's format, convert."""

from driftkit.extract.read import PageText, Selectors, read

__all__ = ["PageText", "Selectors", "read"]
