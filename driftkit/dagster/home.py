"""The Dagster instance that a project's builds and its UI share."""

import os
import re
from contextlib import closing
from pathlib import Path

import dagster as dg
import sqlalchemy as sa

from driftkit.dagster.cluster import cluster_of
from driftkit.files import write_atomically
from driftkit.spec import Project
from driftkit.store.state import State

_SETTINGS = b"""\
telemetry:
  enabled: false
nux:
  enabled: false
freshness:
  enabled: true
# Runs report through events. Capturing their output would take two more processes, and the terminal.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
# Dagster sends these settings to the workers. Each fills in the variables itself, so no password or path travels.
_SHARED_SETTINGS = b"""\
storage:
  postgres:
    postgres_url: {env: DRIFTKIT_DAGSTER_DATABASE}
local_artifact_storage:
  module: dagster._core.storage.root
  class: LocalArtifactStorage
  config:
    base_dir: {env: DRIFTKIT_DAGSTER_FOLDER}
"""


def dagster_home(root: Path) -> Path:
    """DAGSTER_HOME if it is set, else a folder in the warehouse."""
    if given := os.environ.get("DAGSTER_HOME"):
        return Path(given).expanduser()
    home = root / "warehouse" / "dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _SETTINGS)
    return home


def home_for(project: Project, target: str | None) -> Path:
    """For a target with workers, an instance in its PostgreSQL. This sets the variables that its settings name."""
    if not (target and project.settings.on_workers(target)):
        return dagster_home(project.root)
    cluster = cluster_of(project, target)
    home = cluster.home / "dagster"
    os.environ.update(DRIFTKIT_DAGSTER_DATABASE=_own_schema(cluster.state), DRIFTKIT_DAGSTER_FOLDER=str(home))
    if os.environ.get("DAGSTER_HOME"):
        return dagster_home(project.root)
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _SETTINGS + _SHARED_SETTINGS)
    return home


def instance_for(project: Project, target: str | None) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(home_for(project, target)))


def _own_schema(url: str) -> str:
    """The URL of a schema beside the state's, since some of Dagster's tables have the same names as its."""
    with closing(State(url)) as state, state.write() as connection:
        schema = re.sub(r"[^a-z0-9_]", "_", f"dagster_{connection.scalar(sa.func.current_schema())}")
        if not sa.inspect(connection).has_schema(schema):
            connection.execute(sa.schema.CreateSchema(schema))
    address = sa.make_url(url).set(drivername="postgresql+psycopg2")
    options = " ".join([*address.normalized_query.get("options", ()), f"-csearch_path={schema}"])
    return address.update_query_dict({"options": options}).render_as_string(hide_password=False)
