"""Logins, searches, paging, downloads and scripted pages, over real HTTP and in a real browser."""

import csv
import io
import json
import shutil
from datetime import timedelta
from decimal import Decimal
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener
from xml.etree import ElementTree

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright
from selectolax.lexbor import LexborHTMLParser

from driftkit_testbench import Login


@pytest.fixture
def get(bench):
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(path, form=None, **headers):
        data = None if form is None else urlencode(form).encode()
        try:
            response = opener.open(Request(bench.origin + path, data, headers))
        except HTTPError as error:
            response = error
        with response:
            response.body = response.read()
        return response

    return fetch


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page()
        browser.close()


def claim_numbers(bench):
    return [row["claim_no"] for row in bench["claims"].truth()]


def texts(response, css):
    return [node.text() for node in LexborHTMLParser(response.body).css(css)]


def sign_in(get, password=Login.password):
    token = LexborHTMLParser(get("/claims/login").body).css_first("[name=csrf_token]").attributes["value"]
    return get("/claims/login", {"csrf_token": token, "username": Login.username, "password": password})


def test_a_login_needs_its_token_and_the_right_password(bench, get):
    login = bench["claims"].login = Login()
    assert get("/claims").url.endswith("/claims/login")
    assert get("/claims/api").status == 401
    assert get("/claims/login", {"username": login.username, "password": login.password}).status == 403
    assert b"Incorrect" in sign_in(get, "wrong").body
    assert texts(sign_in(get), "td.claim-no") == claim_numbers(bench)[:20]
    assert (login.accepted, login.rejected) == (1, 1)


def test_a_session_expires_after_its_requests(bench, get):
    bench["claims"].login = Login(session_requests=2)
    sign_in(get)
    assert [get("/claims").url.endswith("/login") for _ in range(2)] == [False, True]


def test_a_search_finds_the_records_of_its_days_by_get_and_post(bench, get):
    site = bench["claims"]
    first, last = (site.world.today - timedelta(days) for days in (6, 3))
    wanted = [row["claim_no"] for row in site.truth() if first <= row["filed_on"] <= last]
    form = {"from": first, "to": last}
    assert wanted
    assert texts(get(f"/claims?{urlencode(form)}"), "td.claim-no") == wanted
    assert texts(get("/claims/search", form), "td.claim-no") == wanted
    assert texts(get("/claims?from=2090-01-01"), ".empty") == ["No results found."]


@pytest.mark.parametrize("path", ["/claims?from=soon", "/claims?page=x", "/claims/api?cursor=zz"])
def test_a_malformed_parameter_is_a_400(get, path):
    assert get(path).status == 400


def test_cursors_and_link_headers_lead_through_every_record(bench, get):
    found, cursor = [], ""
    while cursor is not None:
        response = get(f"/claims/api?cursor={cursor}")
        body = json.loads(response.body)
        found += [item["claim_no"] for item in body["items"]]
        cursor = body["next_cursor"]
        assert response.headers["Link"] == (cursor and f'</claims/api?cursor={cursor}>; rel="next"')
    assert found == claim_numbers(bench)


def test_downloads_hold_the_true_amounts(bench, get):
    net = [row["net"] for row in bench["invoices"].truth()]
    rows = csv.DictReader(io.StringIO(get("/invoices/export.csv").body.decode("utf-8-sig")), delimiter=";")
    assert [Decimal(row["Net"][:-2].replace(".", "").replace(",", ".")) for row in rows] == net
    assert [Decimal(each.text) for each in ElementTree.fromstring(get("/invoices/export.xml").body).iter("net")] == net
    header, *cells = openpyxl.load_workbook(io.BytesIO(get("/invoices/export.xlsx").body)).active.values
    assert [round(Decimal(row[header.index("Net")]), 2) for row in cells] == net
    state = json.loads(texts(get("/invoices/embedded"), "#state")[0])
    assert [Decimal(item["net"]) for item in state["props"]["items"]] == net


def test_each_invoice_links_to_its_own_pdf(get):
    link = LexborHTMLParser(get("/invoices").body).css_first(".row a")
    pdf = get(link.attributes["href"])
    assert pdf.headers["Content-Type"] == "application/pdf"
    assert link.text().encode().hex().encode() in pdf.body


def test_the_sitemap_lists_every_product(bench, get):
    urls = [node.text for node in ElementTree.fromstring(get("/catalogue/sitemap.xml").body).findall(".//{*}loc")]
    assert urls == [bench.origin + row["link"] for row in bench["catalogue"].truth()]


def test_an_unchanged_page_answers_304_until_it_changes(bench, get):
    condition = {"If-None-Match": get("/claims").headers["ETag"]}
    assert get("/claims", **condition).status == 304
    bench["claims"].advance()
    assert get("/claims", **condition).status == 200


def test_a_write_is_refused_and_logged(bench, get):
    assert get("/claims", {"delete": "all"}).status == 405
    assert [(each.method, each.path, each.form) for each in bench.requests] == [("POST", "/claims", {"delete": "all"})]


@pytest.mark.parametrize("pager", ["more", "scroll"])
def test_scripted_pagers_append_every_record_once(bench, page, pager):
    bench["claims"].use_pager(pager)
    page.goto(f"{bench.origin}/claims")
    wanted = claim_numbers(bench)
    for shown in range(20, len(wanted), 20):
        if pager == "more":
            page.click("button.load-more")
        else:
            page.evaluate("scrollTo(0, document.body.scrollHeight)")
        expect(page.locator("td.claim-no").nth(shown)).to_be_attached()
    expect(page.locator("td.claim-no")).to_have_text(wanted)
    expect(page.locator(".pager")).to_have_count(0)


@pytest.mark.parametrize("path", ["app", "shadow", "framed"])
def test_some_pages_show_their_records_only_in_a_browser(bench, get, page, path):
    assert texts(get(f"/claims/{path}"), ".row") == []
    page.goto(f"{bench.origin}/claims/{path}")
    within = page.frame_locator("iframe") if path == "framed" else page
    expect(within.locator(".row .claim-no")).to_have_text(claim_numbers(bench))


def test_the_virtual_grid_holds_only_the_rows_in_view(bench, page):
    page.goto(f"{bench.origin}/claims/virtual")
    cells, wanted = page.locator(".row .claim-no"), claim_numbers(bench)
    expect(cells).to_have_text(wanted[:14])
    page.locator("[role=presentation]").evaluate("viewport => viewport.scrollTop = 1e6")
    expect(cells).to_have_text(wanted[-12:])
