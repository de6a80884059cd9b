"""Drafts a source from a page, with no model: its records, fields, types, key, paging and a starter contract."""

from driftkit.discover.draft import Draft, NothingFound, Wishes
from driftkit.discover.drafting import draft_table
from driftkit.discover.source_file import SourceFile
from driftkit.discover.survey import Survey, survey

__all__ = ["Draft", "NothingFound", "SourceFile", "Survey", "Wishes", "draft_table", "survey"]
