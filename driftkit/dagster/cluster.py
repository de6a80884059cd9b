"""What a target with `workers` consists of, and the Celery settings that both ends must agree on."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from driftkit.errors import InvalidCall
from driftkit.spec import Project
from driftkit.store.leases import LEASE_SECONDS
from driftkit.store.location import home_of, setting

_EXTRA = ("dagster_celery", "dagster_postgres", "redis")
_NEEDS = {
    "state": ("postgresql", "postgres", "postgresql+psycopg"),
    "storage": ("s3",),
    "workers.broker": ("redis", "rediss"),
}
# How often a worker looks for the tables of a silent one.
_RESTORE_SECONDS = 2


@dataclass(frozen=True)
class Cluster:
    name: str
    """Keeps its tables apart from those of other projects and targets in the same Redis."""
    broker: str
    state: str
    home: Path

    @property
    def celery(self) -> dict[str, Any]:
        """A table stays in Redis until it is built, and is handed out again when its worker falls silent."""
        prefix = {"global_keyprefix": f"driftkit:{self.name}:"}
        return {
            "task_acks_late": True,
            "task_reject_on_worker_lost": True,
            "broker_transport_options": {
                **prefix,
                "visibility_timeout": LEASE_SECONDS,
                "unacked_mutex_expire": int(LEASE_SECONDS),
                "unacked_restore_interval": _RESTORE_SECONDS,
                "unacked_restore_throttle": 1,
            },
            "result_backend_transport_options": prefix,
        }


def cluster_of(project: Project, target: str) -> Cluster:
    state = setting(project, target, "state")
    if not project.settings.on_workers(target):
        raise InvalidCall(f"driftkit.yml: targets.{target} has no workers. Add `workers: {{broker: redis://HOST}}`.")
    for key, schemes in _NEEDS.items():
        if setting(project, target, key).partition("://")[0] not in schemes:
            raise InvalidCall(
                f"driftkit.yml: targets.{target}.{key} must begin with {schemes[0]}://, so that all workers share it."
            )
    if not all(map(find_spec, _EXTRA)):
        raise InvalidCall(f"The target {target} builds on workers, which needs: pip install 'driftkit[workers]'")
    broker = setting(project, target, "workers.broker")
    return Cluster(f"{project.settings.name}:{target}", broker, state, home_of(project, target))
