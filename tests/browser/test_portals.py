"""Whole builds against the bench's portals, on both engines, compared with the bench's own truth."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from driftkit_testbench import Bench
from driftkit_testbench.exports import as_pdf
from driftkit_testbench.login import Login
from support.repo import Repo, scope

FIELDS = {
    "claim_no": {"describe": "the claim number", "css": ".claim-no"},
    "filed_on": {"describe": "the date the claim was filed", "css": ".filed-on", "type": "date"},
    "billed": {"describe": "the amount billed", "css": ".billed", "type": "decimal"},
}
HTML = {"rows": {"describe": "a claim", "css": "#claims tbody tr"}, "fields": FIELDS}
GRID = {"rows": {"describe": "a claim", "css": "#claims .row"}, "fields": FIELDS}
NEXT = {"describe": "the link to the next page", "css": "a.next"}
TODAY = datetime.now(UTC).date()
FIRST_DAY = TODAY - timedelta(19)
WINDOW = {"start": FIRST_DAY, "step": "10d", "field": "filed_on"}
LOGIN = {
    "form": {"url": "/claims/login", "fields": {"username": "bench", "password": "{{ env_var('BENCH_PASSWORD') }}"}}
}


def as_json(rows, **names):
    fields = {name: {**field, "css": None, "json": names.get(name, name)} for name, field in FIELDS.items()}
    return {"rows": {"describe": "a claim", "json": rows}, "fields": fields}


API = as_json("items[*]")
SEARCH = [
    {"fill": {"describe": "the first day", "css": "#from", "value": "{window.start}"}},
    {"fill": {"describe": "the last day", "css": "#to", "value": "{window.end}"}},
    {"click": {"describe": "the search button", "css": "form.filters button"}},
]
# The pager that the portal shows, the table's navigation, and what it reads.
ON_BOTH = {
    "next_link": ("next", {"start": "/claims", "next": NEXT, "total": {"css": ".count"}}, HTML),
    "numbers": ("numbered", {"start": "/claims", "pager": {"css": ".pager"}}, HTML),
    "page_number": ("next", {"start": "/claims", "page": {}}, HTML),
    "row_offset": ("next", {"start": "/claims/api", "offset": {}}, API),
    "api_cursor": ("next", {"start": "/claims/api", "cursor": {"json": "next_cursor"}}, API),
    "api_post": ("next", {"start": "/claims/api", "post": {"json": {}}, "page": {}}, API),
    "link_header": ("next", {"start": "/claims/api", "link_header": True}, API),
    "load_more": ("more", {"start": "/claims", "load_more": {"describe": "load more", "css": ".pager"}}, HTML),
    "url_windows": (
        "next",
        {"start": "/claims?from={window.start}&to={window.end}", "window": WINDOW, "next": NEXT},
        HTML,
    ),
    "form_windows": ("next", {"start": "/claims/search", "steps": SEARCH, "window": WINDOW, "next": NEXT}, HTML),
    "embedded": ("next", {"start": "/claims/embedded"}, {**as_json("props.items[*]"), "embedded": "#state"}),
    "download": (
        "next",
        {"start": "/claims", "steps": [{"download": {"describe": "the CSV export", "css": "a.export"}}]},
        as_json("[*]", claim_no='"Claim no"', filed_on="Filed", billed="Billed"),
    ),
}
IN_BROWSER = {
    "infinite_scroll": ("scroll", {"start": "/claims", "infinite_scroll": True}, HTML),
    "script_grid": ("next", {"start": "/claims/app"}, GRID),
    "virtual_grid": ("next", {"start": "/claims/virtual"}, GRID),
    "framed": ("next", {"start": "/claims/framed"}, HTML),
    "shadow": ("next", {"start": "/claims/shadow"}, HTML),
    "captured": ("next", {"start": "/claims/app", "capture": "/claims/api*", "total": {"json": "total"}}, API),
}
WAYS = {"http": ON_BOTH, "browser": ON_BOTH | IN_BROWSER}
FOLLOWED = {
    "parents": {
        "navigate": {"start": f"/claims?from={TODAY - timedelta(2)}"},
        **HTML,
        "fields": {**FIELDS, "link": {"describe": "the link", "css": "td.claim-no a::attr(href)", "type": "url"}},
    },
    "details": {
        "navigate": {"follow": "parents.link"},
        "fields": {name: {**field, "css": f"#record {field['css']}"} for name, field in FIELDS.items()},
    },
}


def truth(site, records=None):
    records = site.world.listed if records is None else records
    return sorted(tuple(record[name] for name in FIELDS) for record in records)


def landed(repo, report):
    assert report.status == "landed", report.reason
    return sorted(repo.query(f"select {', '.join(FIELDS)} from {report.table}"))


def build_every_way(engine, root):
    """One build, behind a login. Each kind of pager is a bench and a source of its own."""
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("BENCH_PASSWORD", Login().password)
        repo, benches = Repo(root, None), {}
        for pager in dict.fromkeys(pager for pager, _, _ in WAYS[engine].values()):
            bench = benches[pager] = stack.enter_context(Bench(seed=3, start=TODAY))
            bench["claims"].use_pager(pager)
            tables = {name: {"navigate": way[1], **way[2]} for name, way in WAYS[engine].items() if way[0] == pager}
            keys = {"scope": scope(bench.origin, post_paths=["/claims/api", "/claims/search"]), "engine": engine}
            if pager == "next":
                bench["claims"].login, keys["auth"] = Login(), LOGIN
                tables |= FOLLOWED
            repo.source(f"by_{pager}", {name: {**table, "key": ["claim_no"]} for name, table in tables.items()}, **keys)
        return repo, benches, repo.build()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return cache(lambda engine: build_every_way(engine, tmp_path_factory.mktemp(engine)))


@pytest.mark.parametrize(("engine", "way"), [(engine, way) for engine in WAYS for way in WAYS[engine]])
def test_each_way_in_lands_exactly_the_portals_rows(built, engine, way):
    repo, benches, reports = built(engine)
    assert landed(repo, reports[way]) == truth(benches[WAYS[engine][way][0]]["claims"])


@pytest.mark.parametrize("engine", WAYS)
def test_each_parents_page_is_followed(built, engine):
    repo, benches, reports = built(engine)
    site = benches["next"]["claims"]
    assert landed(repo, reports["details"]) == truth(site, site.world.between(TODAY - timedelta(2), TODAY))


@pytest.mark.parametrize("engine", WAYS)
def test_all_tables_share_one_login_and_write_nothing(built, engine):
    bench = built(engine)[1]["next"]
    assert (bench["claims"].login.accepted, bench["claims"].login.rejected) == (1, 0)
    posted = {request.path for request in bench.requests if request.method != "GET"}
    assert posted == {"/claims/login", "/claims/api", "/claims/search"}


@pytest.mark.parametrize("engine", WAYS)
def test_a_session_that_expires_is_renewed_and_linked_files_are_stored(tmp_path, monkeypatch, engine):
    monkeypatch.setenv("BENCH_PASSWORD", Login().password)
    with Bench(seed=3, start=TODAY) as bench:
        site = bench["invoices"]
        records = site.world.between(TODAY - timedelta(1), TODAY)
        invoices = {
            "navigate": {"start": f"/invoices?from={TODAY - timedelta(1)}"},
            "rows": {"describe": "an invoice", "css": "#invoices .row"},
            "key": ["no"],
            "fields": {
                "no": {"describe": "the invoice number", "css": ".invoice-no"},
                "pdf": {"describe": "its PDF", "css": "a[href$='.pdf']::attr(href)", "type": "url", "store_file": True},
            },
        }
        site.login = Login(session_requests=len(records))
        auth = {"form": {**LOGIN["form"], "url": "/invoices/login"}}
        repo = Repo(tmp_path, bench.origin).source("shop", {"invoices": invoices}, engine=engine, auth=auth)
        report = repo.build()["invoices"]
    assert report.status == "landed", report.reason
    with repo.store() as store:
        files = {no: store.blobs.get(file) for no, file in repo.query("select no, pdf_file from shop.invoices")}
    assert files == {record["invoice_no"]: as_pdf(site.pen, record) for record in records}
    assert site.login.accepted == 2
