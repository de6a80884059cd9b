"""One op a table, so that a held table stops only the tables that follow it."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date

import dagster as dg

from driftkit.dagster.events import check_results, landed_metadata, partition_keys
from driftkit.dagster.specs import check_specs, identifier
from driftkit.pipeline import Builder, Options
from driftkit.spec import Project, Table

RESOURCE = "driftkit"


class BuildConfig(dg.Config):
    full_refresh: bool = False
    """Fetch every page again, and replace the table."""


class Builds:
    """The build behind one Dagster run. It opens with the first op, which knows the run's partitions."""

    def __init__(self, project: Project, target: str | None, builder: Builder | None = None) -> None:
        """`builder` is a build that the command line has begun already."""
        self.project, self.target = project, target
        self.opened = ExitStack()
        self._builder = builder

    def builder(self, context: dg.AssetExecutionContext, config: BuildConfig) -> Builder:
        if self._builder is None:
            options = Options(self.target, full_refresh=config.full_refresh, days=_days(context.run))
            self._builder = self.opened.enter_context(Builder(self.project, options))
            if context.job_def.executor_def.name == dg.in_process_executor.name:
                # Ops run one after another here, so begin all of the run's tables, and let each op wait for its own.
                steps = set(context.run.step_keys_to_execute or context.job_def.graph.node_names())
                self._builder.start(name for name in self.project.tables if identifier(name) in steps)
        return self._builder


def builds_resource(project: Project, target: str | None, builder: Builder | None) -> dg.ResourceDefinition:
    @dg.resource(description="Fetches, heals, validates and lands the run's tables")
    def builds(_: dg.InitResourceContext) -> Iterator[Builds]:
        with (each := Builds(project, target, builder)).opened:
            yield each

    return builds


def table_asset(table: Table, spec: dg.AssetSpec) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=identifier(table.id),
        specs=[spec],
        check_specs=check_specs(table),
        required_resource_keys={RESOURCE},
        backfill_policy=dg.BackfillPolicy.single_run() if spec.partitions_def else None,
    )
    def build_table(
        context: dg.AssetExecutionContext, config: BuildConfig
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        builder = context.resources.driftkit.builder(context, config)
        report = builder.result(table.id)
        if report.status in ("failed", "skipped"):
            raise dg.Failure(f"{table.id} {report.status}: {report.reason}", allow_retries=False)
        if report.status == "held":
            context.log.warning(f"{table.id} is held for review: {report.reason}")
        else:
            yield dg.MaterializeResult(asset_key=spec.key, metadata=landed_metadata(table, report, builder.store))
            if spec.partitions_def and not _days(context.run):
                # A run from the watermark names no partitions, but covers some.
                for day in partition_keys(builder.store.run(report.run_id).window):
                    context.log_event(dg.AssetMaterialization(spec.key, partition=day))
        yield from check_results(table, report, builder.project.settings.review_url)

    return build_table


def _days(run: dg.DagsterRun) -> tuple[date, date] | None:
    one = run.tags.get("dagster/partition")
    first, last = (run.tags.get(f"dagster/asset_partition_range_{end}", one) for end in ("start", "end"))
    return (date.fromisoformat(first), date.fromisoformat(last)) if first and last else None
