"""`driftkit build` on a target's workers: one Dagster run, whose log brings the reports back."""

import os
import re
import secrets
import threading
from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg

# The public build_reconstructable_job can't name the implicit asset job, the only one that may mix partitionings.
from dagster._core.code_pointer import CustomPointer, ModuleCodePointer
from dagster._core.definitions.reconstruct import ReconstructableRepository

from driftkit.dagster.assets import table_asset
from driftkit.dagster.cluster import cluster_of
from driftkit.dagster.home import instance_for
from driftkit.dagster.specs import asset_spec, identifier
from driftkit.errors import RunFailed
from driftkit.pipeline import Options, RunReport
from driftkit.spec import Project, load_project, parse_vars

POLL_SECONDS = 0.5
_BUILD_TAG = "driftkit/build"
_STOPPED = "the build was stopped. If a worker had begun this table, it may still land."


def build_on_workers(
    project: Project,
    table_ids: Sequence[str],
    options: Options,
    vars: str | None,
    on_finish: Callable[[RunReport], None],
) -> list[RunReport]:
    """Build the tables on the workers of `options.target`. `vars` is the text of `--vars`."""
    cluster = cluster_of(project, target := options.target or "")
    from driftkit.dagster.celery_app import has_workers
    from driftkit.dagster.workers import project_digest

    if not table_ids:
        return []
    if not has_workers(cluster):
        raise RunFailed(f"No worker of the target {target} answers. Start one: driftkit worker --target {target}")
    os.environ["DRIFTKIT_PROJECT_DIR"] = str(project.root)
    arguments = {
        "table_ids": list(table_ids),
        "target": target,
        "vars": vars,
        "full_refresh": options.full_refresh,
        "resume": options.resume,
        "days": [str(day) for day in options.days or ()],
        "digest": project_digest(project, parse_vars(vars) if vars else None),
    }
    function = ModuleCodePointer(__name__, build_definitions.__name__, None)
    pointer = CustomPointer(function, [], [list(pair) for pair in arguments.items()])
    job = ReconstructableRepository(pointer).get_reconstructable_job("__ASSET_JOB")
    with instance_for(project, target) as instance:
        log, over = _RunLog(instance, on_finish), threading.Event()

        def follow() -> None:
            while not over.wait(POLL_SECONDS):
                log.read()

        (follower := threading.Thread(target=follow, name="driftkit-reports", daemon=True)).start()
        try:
            quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
            dg.execute_job(job, instance, run_config=quiet, tags={"driftkit/command": "build", **log.tags})
        finally:
            over.set()
            follower.join()
        # Workers write side by side, so an entry can appear behind the cursor.
        log.read(again=True)
    return log.reports(project, table_ids)


def build_definitions(
    table_ids: list[str], target: str, vars: str | None, full_refresh: bool, resume: bool, days: list[str], digest: str
) -> dg.Definitions:
    """As each end makes them from its own copy of the project. Dagster caches them by these arguments."""
    from driftkit.dagster.workers import on_workers, project_digest

    given = parse_vars(vars) if vars else None
    project = load_project(os.environ["DRIFTKIT_PROJECT_DIR"], given)
    if project_digest(project, given) != digest:
        raise RunFailed(f"The worker in {project.root} has other project files than this build. Give it the same ones.")
    window = (date.fromisoformat(days[0]), date.fromisoformat(days[1])) if days else None
    assets = [table_asset(table, asset_spec(project, table)) for table in map(project.tables.__getitem__, table_ids)]
    running = on_workers(project, target, given, Options(target, full_refresh, resume, window))
    return dg.Definitions.merge(dg.Definitions(assets=assets), running)


class _RunLog:
    """What the workers have said so far."""

    def __init__(self, instance: dg.DagsterInstance, on_finish: Callable[[RunReport], None]) -> None:
        self.tags = {_BUILD_TAG: secrets.token_hex(8)}
        self._instance, self._on_finish = instance, on_finish
        self._run_id: str | None = None
        self._cursor: str | None = None
        self._reports: dict[str, RunReport] = {}
        self._failures: dict[str | None, str] = {}

    def read(self, again: bool = False) -> None:
        from driftkit.dagster.workers import REPORT

        self._run_id = self._run_id or next(iter(self._instance.get_run_ids(dg.RunsFilter(tags=self.tags))), None)
        if not self._run_id:
            return
        batch = self._instance.get_records_for_run(self._run_id, None if again else self._cursor)
        self._cursor = batch.cursor
        for entry in (record.event_log_entry for record in batch.records):
            event = entry.dagster_event
            if event is None and entry.user_message.startswith(REPORT):
                self._keep(RunReport.model_validate_json(entry.user_message.removeprefix(REPORT)))
            elif event and (error := getattr(event.event_specific_data, "error", None)):
                while error.cause:
                    error = error.cause
                stopped = error.cls_name == dg.DagsterExecutionInterruptedError.__name__
                self._failures.setdefault(event.step_key, _STOPPED if stopped else _plain(error.message))

    def _keep(self, report: RunReport) -> None:
        """A table is reported twice if its worker was lost after building it. A landing is never taken back."""
        if report.table not in self._reports:
            self._on_finish(report)
        elif self._reports[report.table].status == "landed":
            return
        self._reports[report.table] = report

    def reports(self, project: Project, table_ids: Sequence[str]) -> list[RunReport]:
        """One for each table, also for those that no worker reported on. Parents come before their tables."""
        for name in (name for name in table_ids if name not in self._reports):
            parents = [self._reports[each] for each in project.parents(name) if each in self._reports]
            if troubled := [parent.table for parent in parents if parent.status != "landed"]:
                reason = f"it needs {troubled[0]}, which didn't land"
            else:
                reason = self._failures.get(identifier(name)) or self._failures.get(None, _STOPPED)
            self._keep(RunReport(table=name, run_id="", status="skipped" if troubled else "failed", reason=reason))
        return [self._reports[name] for name in table_ids]


def _plain(message: str) -> str:
    """An error's words, without its class. An error outside a step comes in a list, as `[step]: Class: words`."""
    first = re.search(r"^\[\w+\]: (.+)", message, re.MULTILINE)
    return (first[1] if first else message).split(": ", 1)[-1].strip()
