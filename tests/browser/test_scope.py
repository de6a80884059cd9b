"""Everything that a page asks for passes the scope, and no secret leaves its origin."""

# ruff: noqa: E501  (pages are written inline)

import json

import pytest

from driftkit.access import LoginFailed
from driftkit.errors import OutOfScope
from driftkit.fetch import FetchFailed, PagingFailed
from support.crawling import items, listing, scope
from support.site import HTML, Site

PASSWORD, TOKEN, SESSION = "pass-9f2c-word", "tok-77ab-en31", "sess-5d1e-ion8"
ENVIRON = {"PASSWORD": PASSWORD, "TOKEN": TOKEN}
FORM = {"form": {"url": "/login", "fields": {"user": "bench", "password": "{{ env_var('PASSWORD') }}"}}}
INPUTS = "<input name=user><input name=password type=password><button>Sign in</button>"
JS = {"Content-Type": "text/javascript"}


def redirect(to, status=302, **headers):
    return (status, {"Location": to, **headers}, "")


@pytest.fixture(scope="module")
def outside():
    """A server that is up, and in no scope."""
    with Site({"/": items("outside")}) as served:
        yield served


@pytest.fixture(scope="module")
def read(site, outside, read_pages):
    out = outside.origin
    site.routes |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/bounce": redirect(f"{out}/bounced"),
        "/search": lambda request: items(request.body.decode()),
        "/moved": redirect("/write", 307),
        "/service.js": (200, JS, f"fetch('{out}/from-service-worker')"),
        "/worker.js": (200, JS, f"fetch('{out}/from-worker').catch(() => new WebSocket('ws{out[4:]}/worker-socket'))"),
        "/loop": redirect("/loop"),
    }
    busy = f"""<link rel=stylesheet href={out}/style><link rel=prefetch href={out}/prefetch><link rel=preconnect href={out}>
    <script src={out}/script></script><iframe src={out}/frame></iframe><img src={out}/image><video src={out}/video></video>
    <script type=speculationrules>{{"prerender": [{{"urls": ["/prerendered"]}}]}}</script>
    <iframe name=f></iframe><form method=post action=/write-form target=f></form><script>
    fetch('{out}/fetch?token=1'); fetch('/bounce'); fetch('/private/a'); fetch('/write', {{method: 'POST'}});
    fetch('/search', {{method: 'PUT'}}); fetch('/search', {{method: 'DELETE', keepalive: true}});
    fetch('/search', {{method: 'POST', headers: {{'X-HTTP-Method-Override': 'DELETE'}}}});
    fetch('/moved', {{method: 'POST'}}); fetch('/search', {{method: 'POST', body: 'q=1'}});
    navigator.sendBeacon('/beacon', 'x'); new EventSource('/events'); document.forms[0].submit();
    new WebSocket('ws{out[4:]}/socket'); new WebSocket('ws://' + location.host + '/own-socket');
    window.open('{out}/popup'); window.open('/own-popup'); new Worker('/worker.js'); new SharedWorker('/service.js');
    navigator.serviceWorker.register('/service.js'); onpagehide = () => navigator.sendBeacon('/goodbye');
    setTimeout(() => 0, 500)</script>"""
    post = "fetch('/write', {method: 'POST'})"
    return read_pages(
        {
            "busy": items(1, tail=busy),
            "sent_away": (redirect(f"{out}/"), {}),
            "leaves": items(1, tail=f"<script>location = '{out}/'</script>"),
            "looping": (redirect("/loop"), {}),
            "posted": (items(0), {"start": "/search", "post": {"form": {"q": "a b"}}}),
            "writing_form": (
                "<form method=post action=/write><button>Search</button></form>",
                {"steps": [{"click": {"css": "button"}}]},
            ),
            "more_by_post": (
                items(1, tail=f'<button onclick="{post}">Load more</button>'),
                {"load_more": {"css": "button"}},
            ),
            "list_by_post": items(
                tail=f"<script>{post}.catch(() => document.body.append('No results found.'))</script>"
            ),
            "scroll_by_post": (
                items(1, tail=f"<p style=height:3000px></p><script>onscroll = () => {post}</script>"),
                {"infinite_scroll": True},
            ),
        },
        post_paths=["/search", "/moved"],
    )


def test_nothing_reaches_a_server_outside_the_scope(read, outside):
    assert read["busy"].rows == ["1"]
    assert not outside.requests


def test_only_reads_and_listed_posts_are_sent(read, site):
    written = {(request.method, request.path, request.body) for request in site.requests if request.method != "GET"}
    assert written == {("POST", "/search", b"q=1"), ("POST", "/search", b"q=a+b"), ("POST", "/moved", b"")}
    assert not {"/private/a", "/events", "/own-socket", "/own-popup", "/prerendered"}.intersection(site.paths)
    assert read["posted"].rows == ["q=a+b"]


def test_what_was_blocked_is_listed_without_its_query(read, site, outside):
    out, own = outside.origin, site.origin
    expected = {f"{out}/{name}" for name in ("style", "script", "frame", "fetch", "bounced", "popup", "from-worker")}
    expected |= {f"ws{out[4:]}/socket", f"{own}/private/a", f"{own}/events", f"PUT {own}/search"}
    expected |= {f"POST {own}/{name}" for name in ("write", "write-form", "beacon")}
    assert expected <= set(read["busy"].crawl.blocked)


def test_every_request_says_who_is_asking(read, site):
    assert {request.headers["User-Agent"].partition(" ")[2] for request in site.requests} == {"(driftkit tests)"}


@pytest.mark.parametrize("name", ["sent_away", "leaves"])
def test_a_page_that_leaves_the_scope_fails(read, name):
    with pytest.raises(OutOfScope, match="is outside the scope"):
        read[name]


def test_a_loop_of_redirects_fails(read):
    with pytest.raises(FetchFailed, match="redirects in a loop"):
        read["looping"]


@pytest.mark.parametrize("name", ["writing_form", "more_by_post", "scroll_by_post", "list_by_post"])
def test_a_refused_post_never_passes_for_the_end_of_the_list(read, name):
    with pytest.raises((OutOfScope, PagingFailed), match=r"add /write to scope\.post_paths"):
        read[name]


@pytest.fixture(scope="module")
def guarded(read_all, outside, tmp_path_factory):
    """Sources with secrets or a tight rate, each on a server of its own, beside a second origin in their scope."""
    names = ("partner", "form", "script", "rejected", "in_url", "elsewhere", "injected", "paced")
    sites = {name: Site().__enter__() for name in names}
    partner = sites["partner"].origin
    sites["partner"].routes["/data"] = (200, {"Access-Control-Allow-Origin": "*"}, "x")
    cookie = {"Set-Cookie": f"sessionid={SESSION}; HttpOnly"}
    echo = f"""<li>in<script>const token = '{TOKEN}'; fetch('{partner}/data', {{credentials: 'include'}}); fetch('/hop');
        fetch('{partner}/leak?t=' + token); fetch('{partner}/leak', {{headers: {{'X-Token': token}}}})</script>"""
    sites["form"].routes |= {
        "/login": f"<form method=post action=/enter>{INPUTS}</form>",
        "/enter": redirect("/home", **cookie),
        "/home": "<p>Welcome<script>fetch('/mark-as-read', {method: 'POST'})</script>",
        "/": lambda request: echo if SESSION in request.headers.get("Cookie", "") else redirect("/login"),
        "/hop": redirect(f"{partner}/data"),
    }
    by_script = f"""<form>{INPUTS}</form><script>onsubmit = async event => {{ event.preventDefault();
        for (let tries = 0; tries < 3; tries++) try {{
          const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
          const answer = await fetch('/session', {{method: 'POST', body}});
          if (answer.ok) {{ sessionStorage.token = await answer.text(); return document.body.innerHTML = 'Welcome' }}
        }} catch {{}}
        document.body.innerHTML += '<p role=alert>Wrong password' }}</script>"""
    from_storage = (
        "<li></li><script>document.querySelector('li').append(sessionStorage.token, localStorage.theme ?? '')</script>"
    )
    sites["script"].routes |= {"/login": by_script, "/session": "granted", "/": from_storage}
    sites["rejected"].routes |= {"/login": by_script, "/session": (401, {}, "no")}
    sites["in_url"].routes["/login"] = f"<form>{INPUTS}</form>"
    sites["elsewhere"].routes["/login"] = f"<form method=post action={partner}/enter>{INPUTS}</form>"
    sites["injected"].routes["/"] = lambda request: f"{from_storage}<li>{request.headers.get('Cookie')}"
    state = tmp_path_factory.mktemp("session") / "state.json"
    stored = {"localStorage": [{"name": "theme", "value": "-dark"}], "sessionStorage": {"token": "kept"}}
    cookies = [
        {"name": "plain", "value": "1", "domain": "127.0.0.1"},
        {"name": "__Host-x", "value": "1", "domain": ".a"},
    ]
    state.write_text(json.dumps({"cookies": cookies, "origins": [{"origin": sites["injected"].origin, **stored}]}))
    sites["paced"].routes |= {
        "/": (200, HTML, "<script src=/app.js></script><li>1"),
        "/app.js": (200, {**JS, "ETag": '"1"'}, "for (const n of [1, 2, 3]) fetch('/data?' + n)"),
    }
    auths = {
        "form": {**FORM, "bearer": "{{ env_var('TOKEN') }}"},
        "injected": {"session": {"file": str(state)}},
        "paced": None,
    }
    sources = {
        name: {
            "scope": scope(sites[name].origin, partner, rate_limit="10/s" if name == "paced" else "1000/s"),
            "auth": auths.get(name, FORM),
            "tables": {"t": listing({"start": "/?n={1..3}" if name in ("paced", "script") else "/"})},
        }
        for name in names[1:]
    }
    yield read_all(sources, environ=ENVIRON), sites
    for served in sites.values():
        served.__exit__()


def posts(site):
    return [request.path for request in site.requests if request.method == "POST"]


def test_another_origin_of_the_scope_gets_no_cookie_header_or_echoed_secret(guarded):
    results, sites = guarded
    assert results["form.t"].rows == ["in"]
    assert sites["partner"].paths == ["/data", "/data"]
    assert not any(secret in repr(sites["partner"].requests) for secret in (PASSWORD, TOKEN, SESSION))
    assert sites["form"].requests[-1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert TOKEN.encode() not in results["form.t"].pages[0].body


def test_the_login_is_the_only_post_of_its_tab(guarded):
    assert posts(guarded[1]["form"]) == ["/enter"]


def test_a_login_by_script_reaches_every_tab(guarded):
    assert guarded[0]["script.t"].rows == ["granted"] * 3


def test_a_rejected_password_is_sent_once_though_the_page_tries_again(guarded):
    results, sites = guarded
    with pytest.raises(LoginFailed, match="Wrong password"):
        results["rejected.t"]
    assert posts(sites["rejected"]) == ["/session"]


@pytest.mark.parametrize(("name", "why"), [("in_url", "password in a URL"), ("elsewhere", "auth.send_to")])
def test_a_form_that_would_leak_the_password_is_not_sent(guarded, name, why):
    results, sites = guarded
    with pytest.raises((LoginFailed, OutOfScope), match=why):
        results[f"{name}.t"]
    assert sites[name].paths == ["/login"]


def test_an_injected_session_brings_its_cookies_and_storage(guarded):
    assert guarded[0]["injected.t"].rows == ["kept-dark", "plain=1"]


def test_the_rate_limit_covers_what_pages_ask_for_and_a_script_is_fetched_once(guarded):
    requests = guarded[1]["paced"].requests
    assert sorted(request.path.partition("?")[0] for request in requests) == [
        *["/"] * 3, "/app.js", *["/data"] * 9, "/robots.txt"
    ]  # fmt: skip
    # Load only ever delays a request, so the whole span can't come out short by more than the first one's delay.
    assert requests[-1].at - requests[0].at > 1.1
