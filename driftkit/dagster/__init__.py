"""A data repo as Dagster definitions: an asset a table, with its contract as asset checks."""

from typing import TYPE_CHECKING

from driftkit.dagster.component import DriftkitProjectComponent
from driftkit.lazy import lazy_exports

if TYPE_CHECKING:
    from driftkit.dagster.definitions import load_definitions
else:
    __getattr__ = lazy_exports(__name__, {"definitions": ("load_definitions",)})

__all__ = ["DriftkitProjectComponent", "load_definitions"]
