"""The resource that builds the tables of a run that Dagster launched."""

from collections.abc import Iterator
from contextlib import ExitStack

import dagster as dg

from driftkit.dagster.assets import BuildConfig, Built, days_of
from driftkit.dagster.specs import identifier
from driftkit.pipeline import Builder, Options
from driftkit.pipeline.glimpse import glimpse
from driftkit.spec import Project, Table


class Builds:
    """The build behind one Dagster run. It opens with the first op, which knows the run's partitions."""

    def __init__(self, project: Project, target: str | None) -> None:
        self.project, self.target = project, target
        self.opened = ExitStack()
        self._builder: Builder | None = None

    def built(self, context: dg.AssetExecutionContext, config: BuildConfig, table: Table) -> Built:
        builder = self.builder(context, config)
        report = builder.result(table.id)
        return report, glimpse(builder.store, table, report.run_id) if report.status == "landed" else None

    def builder(self, context: dg.AssetExecutionContext, config: BuildConfig) -> Builder:
        if self._builder is None:
            options = Options(self.target, full_refresh=config.full_refresh, days=days_of(context.run))
            self._builder = self.opened.enter_context(Builder(self.project, options))
            if context.job_def.executor_def.name == dg.in_process_executor.name:
                # Ops run one after another here, so begin all of the run's tables, and let each op wait for its own.
                steps = set(context.run.step_keys_to_execute or context.job_def.graph.node_names())
                self._builder.start(name for name in self.project.tables if identifier(name) in steps)
        return self._builder


def builds_resource(project: Project, target: str | None) -> dg.ResourceDefinition:
    @dg.resource(description="Fetches, heals, validates and lands the run's tables")
    def builds(_: dg.InitResourceContext) -> Iterator[Builds]:
        with (each := Builds(project, target)).opened:
            yield each

    return builds
