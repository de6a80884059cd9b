"""The Dagster instance that a project's builds and its UI share."""

import os
from pathlib import Path

import dagster as dg

from driftkit.files import write_atomically

_SETTINGS = b"""\
telemetry:
  enabled: false
nux:
  enabled: false
freshness:
  enabled: true
"""


def dagster_home(root: Path) -> Path:
    """DAGSTER_HOME if it is set, else a folder in the warehouse."""
    if given := os.environ.get("DAGSTER_HOME"):
        return Path(given).expanduser()
    home = root / "warehouse" / "dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _SETTINGS)
    return home


def open_instance(root: Path) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(root)))
