"""An hourly look for stale tables and expiring scopes, which also sends what an outage held back."""

from datetime import UTC, datetime

import dagster as dg

from driftkit.notify import deliver
from driftkit.spec import Project
from driftkit.store import Store


def alert_schedules(project: Project, target: str | None) -> list[dg.ScheduleDefinition]:
    if not project.settings.alerts:
        return []

    @dg.op
    def deliver_alerts() -> None:
        with Store.open(project, target) as store:
            if problems := deliver(project, store, datetime.now(UTC)).problems:
                raise dg.Failure("\n".join(problems))

    @dg.job(executor_def=dg.in_process_executor)
    def send_alerts() -> None:
        deliver_alerts()

    running = dg.DefaultScheduleStatus.RUNNING
    return [dg.ScheduleDefinition(job=send_alerts, cron_schedule="17 * * * *", default_status=running)]
