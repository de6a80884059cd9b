"""A data repo as a component of a `dg` project, declared in defs.yaml."""

from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from driftkit.dagster.specs import asset_spec
from driftkit.spec import Project, Table, load_project


@dataclass
class DriftkitProjectComponent(dg.Component, dg.Resolvable):
    """The tables of a driftkit project, as assets with checks and schedules.

    ```yaml
    type: driftkit.dagster.DriftkitProjectComponent
    attributes:
      project_dir: ../../portals
    ```
    """

    project_dir: str
    """The folder with driftkit.yml, relative to defs.yaml."""
    target: str | None = None
    vars: dict[str, Any] = field(default_factory=dict)

    def get_asset_spec(self, project: Project, table: Table) -> dg.AssetSpec:
        """Override this to change a table's group, owners, tags or automation. Its key must stay."""
        return asset_spec(project, table)

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        from driftkit.dagster.definitions import definitions

        project = load_project((context.path / self.project_dir).resolve(), self.vars)
        return definitions(project, self.target, self.get_asset_spec)
