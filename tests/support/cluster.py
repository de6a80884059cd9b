"""A project of bench sources whose target `prod` has workers, each in its own copy of the folder."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import yaml

from driftkit.dagster.cluster import cluster_of
from driftkit.spec import load_project

DRIFTKIT = [sys.executable, "-m", "driftkit"]
PATIENCE = 300


def write_project(root, bench, portals, rate_limit, postgresql, s3, redis):
    """A source for each of `portals`, named after it and its place, with the portal's list as its table."""
    import psycopg

    bench.write_project(root)
    declared = {path.stem: yaml.safe_load(path.read_text()) for path in (root / "sources").iterdir()}
    for path in list((root / "sources").iterdir()):
        path.unlink()
    for number, portal in enumerate(portals):
        source, listing = declared[portal], bench[portal].table().name
        source["scope"]["rate_limit"] = rate_limit
        kept = source | {"tables": {listing: source["tables"][listing]}}
        (root / "sources" / f"{portal}{number}.yml").write_text(yaml.safe_dump(kept, sort_keys=False))
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{postgresql}/postgres", autocommit=True) as connection:
        connection.execute(f"create schema {name}")
    target = {
        "state": f"{postgresql}/postgres?options=-csearch_path%3D{name}",
        "storage": f"s3://tests/{name}?{s3}",
        "workers": {"broker": redis},
    }
    (root / "driftkit.yml").write_text(yaml.safe_dump({"name": name, "targets": {"prod": target}}))
    return declared


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)
    return found


def kill(process):
    """As a power cut would: the process and all its children, at once."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def running(folder, *arguments):
    """A driftkit command in the background. Its output goes to FOLDER.log."""
    with folder.with_suffix(".log").open("wb") as log:
        process = subprocess.Popen([*DRIFTKIT, *arguments], cwd=folder, stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        kill(process)


@contextmanager
def workers(root, count, concurrency):
    """Their processes, once all of them answer."""
    from driftkit.dagster.celery_app import celery_app

    folders = [root.with_name(f"{root.name}-worker{number}") for number in range(count)]
    command = ("worker", "--target", "prod", "--concurrency", str(concurrency))
    with ExitStack() as started, celery_app(cluster_of(load_project(root), "prod")) as app:
        processes = [started.enter_context(running(shutil.copytree(root, each), *command)) for each in folders]

        def all_answer():
            for folder, process in zip(folders, processes, strict=True):
                assert process.poll() is None, folder.with_suffix(".log").read_text()
            return len(app.control.ping(limit=count)) == count

        wait_until(all_answer, "the workers answer")
        yield processes
