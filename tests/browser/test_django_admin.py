"""A real Django admin, through its CSRF login and pager, before and after it is given another skin."""

import runpy
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from driftkit.review import promote
from support.repo import Repo, scope

SCRIPT = Path(__file__).with_name("admin_site.py")
SITE = runpy.run_path(str(SCRIPT))
LOGIN = {
    "url": "/admin/login/?next=/admin/",
    "fields": {"username": SITE["USER"], "password": "{{ env_var('ADMIN_PASSWORD') }}"},
}
CLAIMS = {
    "navigate": {"start": "/admin/__main__/claim/", "pager": {"describe": "the page numbers", "css": "p.paginator"}},
    "rows": {"describe": "a claim", "css": "#result_list tbody tr"},
    "key": ["number"],
    "fields": {
        "number": {"describe": "the claim number", "css": "th.field-number a"},
        "patient": {"describe": "the patient", "css": "td.field-patient"},
        "filed_on": {"describe": "the date it was filed", "css": "td.field-filed_on", "type": "date"},
        "billed": {"describe": "the amount billed", "css": "td:nth-child(5)", "type": "decimal"},
        "paid": {"describe": "the amount paid", "css": "td.field-paid", "type": "decimal", "nullable": True},
    },
}
SKINS = ("stock", "unfold", "jazzmin")


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    """The same database under each skin."""
    database, found = tmp_path_factory.mktemp("admin") / "db.sqlite3", {}
    with ExitStack() as running:
        for skin in SKINS:
            command = [sys.executable, "-P", SCRIPT, database, *([] if skin == "stock" else [skin])]
            server = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
            running.callback(server.kill)
            found[skin] = f"http://127.0.0.1:{int(server.stdout.readline())}"
        yield found


@pytest.mark.parametrize("engine", ["http", "browser"])
def test_the_admin_is_read_exactly_under_each_skin_with_the_same_yaml(origins, tmp_path, monkeypatch, engine):
    monkeypatch.setenv("ADMIN_PASSWORD", SITE["PASSWORD"])
    keys = {"scope": scope("{{ var('origin') }}", concurrency=4), "engine": engine, "auth": {"form": LOGIN}}
    repo = Repo(tmp_path, None).source("admin", {"claims": CLAIMS}, **keys)
    for skin, origin in origins.items():
        repo.settings(vars={"origin": origin})
        report = repo.build()["claims"]
        assert report.status == "landed" or (report.status == "held" and skin != "stock"), (skin, report.reason)
        if report.status == "held":
            with repo.store() as store:
                promote(repo.project, store, report.run_id)
        rows = repo.query(f"select {', '.join(CLAIMS['fields'])} from admin.claims where _run_id = '{report.run_id}'")
        assert (sorted(rows), report.pages) == (sorted(SITE["CLAIMS"]), 3), skin
