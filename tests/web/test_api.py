from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from driftkit.store import HealEvent, Run
from support.repo import CLAIMS, SWAPPED, claims, claims_page


def everything(app, report):
    """Each page, file and API answer that shows something of this run."""
    run, heal = f"/runs/{report.run_id}", f"/heals/{report.fields['paid'].heal_id}"
    pages = ["/queue", run, "/heals", heal, "/tables", "/tables/acme.claims", "/sources", "/sources/acme"]
    files = [f"{heal}/export", f"{run}/page?of=paid", f"{run}/page?of=paid&side=before"]
    answers = {path: app.get(path) for path in (*pages, *(f"/api{each}" for each in pages), *files)}
    answers["preview"] = app.post("/sources/acme/preview", table="claims")
    assert {path: each.text for path, each in answers.items() if each.status != 200} == {}
    return {path: each.text for path, each in answers.items()}


def test_a_run_and_its_heals_come_with_their_evidence(app, held):
    [item] = app.get("/api/queue").json["items"]
    assert (item["run"]["run_id"], set(item["targets"]), item["proven"]) == (held.run_id, {"billed", "paid"}, True)
    heal = app.get(f"/api/heals/{held.fields['paid'].heal_id}").json
    assert heal["finding"]["agreement"] == {"known": 12, "same": 12}
    assert heal["finding"]["witnesses"][0] == {"key": "C0000", "before": "100.25", "now": "100.25", "same": True}
    assert list(heal["pages"]) == ["before", "after"]
    assert {"added", "removed"} <= {piece["kind"] for piece in heal["diff"]}


def test_a_promotion_lands_is_logged_and_reaches_dagster(app, repo, held):
    import dagster as dg

    from driftkit.dagster.home import instance_for

    answer = app.post(f"/api/runs/{held.run_id}/promote", why=" they moved ", who="finance").json
    assert answer["promoted"][held.run_id]["new"] == 2
    decision = app.get(f"/api/runs/{held.run_id}").json["run"]["decision"]
    assert (decision["who"], decision["why"]) == ("finance", "they moved")
    assert app.get(f"/api/heals/{held.fields['paid'].heal_id}").json["finding"]["witnesses"]
    app.close()
    with instance_for(repo.project, None) as instance:
        assert instance.get_latest_materialization_event(dg.AssetKey(["acme", "claims"]))


def test_of_two_decisions_at_once_one_is_refused_and_told_of_the_other(app, held):
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda verb: app.post(f"/api/runs/{held.run_id}/{verb}"), ("promote", "discard")))
    assert sorted(each.status for each in answers) == [200, 409]
    assert "already" in max(answers, key=lambda each: each.status).json["error"]
    assert len(app.get("/api/queue").json["decisions"]) == 1


@pytest.mark.parametrize("marked", ["from the start", "after the run"])
def test_sensitive_values_are_shown_nowhere(app, repo, portal, marked):
    fields = CLAIMS["fields"] | {name: CLAIMS["fields"][name] | {"sensitive": True} for name in ("no", "paid")}
    if marked == "from the start":
        repo.source(tables={"claims": CLAIMS | {"fields": fields}})
    repo.build()
    portal.routes["/claims"] = claims_page(order=SWAPPED)
    report = repo.build()["claims"]
    repo.source(tables={"claims": CLAIMS | {"fields": fields}})
    shown = everything(app, report)
    app.post(f"/api/runs/{report.run_id}/discard")
    shown["decided"] = app.get(f"/api/runs/{report.run_id}").text
    secrets = [row[name] for row in claims() for name in ("no", "paid")]
    assert [path for path, text in shown.items() if any(each in text for each in secrets)] == []
    assert "500.50" in shown[f"/runs/{report.run_id}"]


def test_a_pages_text_stays_text(app, repo, portal):
    rows = [row | {"who": f"&lt;u&gt;{row['who']}"} for row in claims()]
    portal.routes["/claims"] = claims_page(rows)
    repo.build()
    portal.routes["/claims"] = claims_page(rows, SWAPPED).replace("Paid", "Paid &lt;u&gt;")
    report = repo.build()["claims"]
    shown = everything(app, report)
    assert [path for path, text in shown.items() if "<u>" in text and not path.startswith("/api")] == []
    assert "&lt;u&gt;Client" in shown[f"/runs/{report.run_id}"]


def test_the_heal_log_is_paged_filtered_and_counted(app, repo):
    now, rungs = datetime.now(UTC), ("semantic", "structural", "structural")
    heals = [HealEvent(f"h{n}", "paid", rungs[n % 3], 0.9, None, f".c{n}") for n in range(120)]
    with repo.store() as store:
        store.commit(repo.project.tables["acme.claims"], Run("r1", "failed", now, now), heals=heals)
    pages = [app.get(f"/api/heals?page={number}&status=pending").json for number in (1, 2, 3)]
    assert [(len(each["heals"]), each["paging"]["more"]) for each in pages] == [(50, True), (50, True), (20, False)]
    assert len({heal["heal_id"] for each in pages for heal in each["heals"]}) == 120
    assert (pages[0]["rungs"]["semantic"]["pending"], pages[0]["rungs"]["structural"]["pending"]) == (40, 80)
    assert app.get("/api/heals?status=revoked").json["heals"] == []
    assert "?status=pending&amp;page=3" in app.get("/heals?page=2&status=pending").text


def test_an_empty_project_a_failed_run_and_a_removed_table_have_pages(app, repo, portal):
    paths = ("/", "/heals", "/tables", "/tables/acme.claims")
    assert [app.get(path).status for path in paths] == [200] * 4
    assert not (repo.root / "warehouse" / "state.sqlite").exists()
    repo.build()
    portal.routes["/claims"] = (403, {}, "no")
    failed = repo.build()["claims"]
    assert "access is refused" in app.get(f"/runs/{failed.run_id}").text
    assert app.get("/api/tables/acme.claims").json["fields"]["paid"]["statuses"] == ["intact", None]
    assert [app.get(path).status for path in paths] == [200] * 4
    repo.source(tables={"other": CLAIMS})
    assert [app.get(path).status for path in (*paths, f"/runs/{failed.run_id}")] == [200] * 5


def test_unknown_names_and_bad_queries_are_explained(app):
    for path in ("/runs/x", "/heals/x", "/tables/x", "/sources/x", "/sources/..%2Fdriftkit", "/x"):
        assert (app.get(path).status, app.get(f"/api{path}").status) == (404, 404)
    assert "page" in app.get("/api/heals?page=0").json["error"]
    assert app.get("/heals?status=odd").status == 400


def test_a_broken_project_is_still_shown_but_nothing_is_decided(app, repo, held):
    (repo.root / "sources" / "acme.yml").write_text("tables: [")
    assert "sources/acme.yml:" in app.get("/").text
    assert app.post(f"/api/runs/{held.run_id}/promote").status == 400
    assert app.get("/api/sources/acme").json["text"] == "tables: ["


def test_a_named_target_is_reviewed_and_corrected_in_its_own_warehouse(serve, repo, portal, tmp_path):
    repo.settings(targets={"prod": {"state": f"sqlite:///{tmp_path}/state.db", "storage": str(tmp_path / "lake")}})
    repo.build(target="prod")
    portal.routes["/claims"] = claims_page(order=SWAPPED)
    run_id, app = repo.build(target="prod")["claims"].run_id, serve("prod")
    assert serve().get("/api/queue").json["total"] == 0
    corrected = app.post(f"/api/runs/{run_id}/correct", choices={"paid": "xpath: ./td[3]"}).json
    assert app.post(f"/api{corrected['next']}/promote").status == 200
    assert "target prod" in app.get("/").text
