"""Real builds in real processes, killed in the middle of a crawl."""

import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from driftkit.dagster.home import instance_for
from support.repo import CLAIMS, claims, claims_page, scope

PAGES = 60
# Large pages, so that the build starts its reading workers.
PADDING = f"<!-- {'x' * 150_000} -->"


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT], ids=lambda sign: sign.name)
def test_an_interrupted_build_lands_nothing_leaves_no_process_and_is_resumed(repo, portal, sign):
    table = CLAIMS | {"navigate": {"start": f"/p/{{1..{PAGES}}}"}}
    repo.source(tables={"claims": table}, scope=scope(portal.origin, concurrency=1))
    for n in range(1, PAGES + 1):
        portal.routes[f"/p/{n}"] = claims_page(claims(range(n * 10, n * 10 + 10)), tail=PADDING)
    reached, released, last = threading.Event(), threading.Event(), portal.routes[f"/p/{PAGES}"]
    portal.routes[f"/p/{PAGES}"] = lambda _: (reached.set(), released.wait(120), last)[-1]

    # A shell leaves SIGINT ignored in its background jobs, as a test run may be.
    script = (
        "import signal; signal.signal(2, signal.default_int_handler); from driftkit.cli import main; main(['build'])"
    )
    build = subprocess.Popen(
        [sys.executable, "-c", script], cwd=repo.root, start_new_session=True, stderr=subprocess.PIPE, text=True
    )
    assert reached.wait(120)
    journal, size = repo.root / "warehouse" / "unfinished" / "acme.claims.arrows", -1
    while not journal.exists() or size != (size := journal.stat().st_size):
        time.sleep(2)
    children = psutil.Process(build.pid).children(recursive=True)
    (os.killpg if sign == signal.SIGINT else os.kill)(build.pid, sign)
    errors = build.communicate(timeout=60)[1]
    released.set()
    assert build.returncode != 0
    assert "Traceback" not in errors
    assert [each for each in psutil.wait_procs(children, timeout=20)[1] if each.status() != "zombie"] == []
    with repo.store() as store:
        assert store.landed_at() == {}
    if sign == signal.SIGINT:
        with instance_for(repo.project, None) as instance:
            assert [run.status.value for run in instance.get_runs()] == ["FAILURE"]

    portal.requests.clear()
    assert repo.run("retry").code == 0
    assert len(portal.paths) < PAGES // 2
    assert repo.query("select count(*), count(distinct no) from acme.claims") == [(PAGES * 10, PAGES * 10)]


def test_two_builds_of_one_table_take_turns(repo):
    reports = []
    builds = [threading.Thread(target=lambda: reports.append(repo.build()["claims"])) for _ in range(2)]
    for each in builds:
        each.start()
    for each in builds:
        each.join()
    assert sorted((report.status, report.new) for report in reports) == [("landed", 0), ("landed", 12)]
