"""A data repo as Dagster definitions: an asset a table, with its contract as asset checks."""

from driftkit.dagster.component import DriftkitProjectComponent
from driftkit.dagster.definitions import load_definitions

__all__ = ["DriftkitProjectComponent", "load_definitions"]
