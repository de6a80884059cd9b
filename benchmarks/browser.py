"""Times the browser engine beside scrapy-playwright and Crawlee, and follows its memory. Linux only.

    make .venv/peers/bin/scrapy
    .venv/bin/python benchmarks/browser.py --peers .venv/peers/bin/python

Each tool is one whole command, from its start to its exit, with the same Chromium and as many tabs. A page is an empty
shell whose script fetches 50 rows and draws a table. driftkit also types, checks and lands the rows; the others write
their text to a file, wait only for the first row, and obey no rate limit. A run counts only if every row is right.
"""

import argparse
import asyncio
import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROWS_A_PAGE, TABS = 50, 4
FIELDS = ("no", "name", "amount")
SHELL = "<!doctype html><meta charset=utf-8><link rel=stylesheet href=/app.css><body><script src=/app.js></script>"
ASSETS = {
    "/app.css": ("text/css", "td {padding: 4px; border-bottom: 1px solid #ccc}"),
    "/app.js": (
        "text/javascript",
        """fetch('/rows' + location.search).then(reply => reply.json()).then(rows => document.body.innerHTML =
        '<table><thead><tr><th>No<th>Name<th>Amount<tbody>' + rows.map(([no, name, amount]) =>
        `<tr><td class=no>${no}<td class=name>${name}<td class=amount>${amount}`).join(''))""",
    ),
}
SOURCE = """
scope: {{origins: ["{origin}"], basis: owner, authorised_by: the benchmark, granted: 2025-01-01, expires: 2099-01-01,
  identity: driftkit benchmark, rate_limit: 100000/s, concurrency: {concurrency}}}
engine: browser
tables:
  rows:
    navigate: {{start: "/?page={{1..{pages}}}"}}
    rows: {{describe: a row, css: tbody tr}}
    key: ["no"]
    fields:
      "no": {{describe: the number, css: .no}}
      name: {{describe: the name, css: .name}}
      amount: {{describe: the amount, css: .amount, type: integer}}
"""
PR_SET_CHILD_SUBREAPER = 36


def rows_of(page: int) -> list[tuple[str, str, str]]:
    numbers = range(page * ROWS_A_PAGE, (page + 1) * ROWS_A_PAGE)
    return [(f"N{n:07}", f"Customer {n % 977}", str(n * 37 % 10007)) for n in numbers]


class Portal(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self) -> None:
        path, _, page = self.path.partition("?page=")
        kind, body = ASSETS.get(path, ("text/html", SHELL if page else ""))
        if path == "/rows":
            kind, body = "application/json", json.dumps(rows_of(int(page)))
            self.server.on_page(int(page))
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=3600" if path in ASSETS else "no-store")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def with_scrapy(urls: list[str], launch: dict[str, Any]) -> list[list[str]]:
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy_playwright.page import PageMethod

    class Spider(scrapy.Spider):
        name = "rows"

        async def start(self) -> Any:
            for url in urls:
                waiting = [PageMethod("wait_for_selector", "tbody tr")]
                yield scrapy.Request(url, meta={"playwright": True, "playwright_page_methods": waiting})

        def parse(self, response: Any) -> None:
            rows.extend([row.css(f".{name}::text").get() for name in FIELDS] for row in response.css("tbody tr"))

    rows = []
    settings = {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": launch,
        "CONCURRENT_REQUESTS_PER_DOMAIN": TABS,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
    process = CrawlerProcess(settings)
    process.crawl(Spider)
    process.start()
    return rows


def with_crawlee(urls: list[str], launch: dict[str, Any]) -> list[list[str]]:
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def read(context: Any) -> None:
        await context.page.wait_for_selector("tbody tr")
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        rows.extend(await context.page.eval_on_selector_all("tbody tr", cells))

    async def crawl() -> None:
        await PlaywrightCrawler(
            request_handler=read,
            browser_launch_options={**launch, "chromium_sandbox": os.geteuid() != 0},
            fingerprint_generator=None,
            concurrency_settings=ConcurrencySettings(TABS, TABS, desired_concurrency=TABS),
            storage_client=MemoryStorageClient(),
            configure_logging=False,
        ).run(urls)

    rows = []
    asyncio.run(crawl())
    return rows


PEERS = {"scrapy-playwright": with_scrapy, "crawlee": with_crawlee}


def run(command: list[Any], folder: Path) -> tuple[float, float]:
    """Wall and CPU seconds of a command and everything that it started."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall = time.monotonic() - began
    with contextlib.suppress(ChildProcessError):
        while os.wait():
            pass
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(tool: str, options: argparse.Namespace, origin: str, folder: Path) -> tuple[tuple[float, float], Any]:
    import duckdb

    from driftkit.fetch.browser import launch_options

    launch = launch_options(options.chromium)
    if tool in PEERS:
        urls = [f"{origin}/?page={page}" for page in range(1, options.pages + 1)]
        (folder / "job.json").write_text(json.dumps([urls, launch]))
        times = run([Path(options.peers).absolute(), Path(__file__).resolve(), "--as-peer", tool], folder)
        return times, json.loads((folder / "rows.json").read_text())
    (folder / "sources").mkdir()
    (folder / "driftkit.yml").write_text(
        json.dumps({"name": "b", "browser": {"executable": launch["executable_path"]}})
    )
    # The engine keeps two tabs going for each request that may be in flight.
    (folder / "sources" / "b.yml").write_text(SOURCE.format(origin=origin, pages=options.pages, concurrency=TABS // 2))
    times = run([sys.executable, "-m", "driftkit", "build"], folder)
    with duckdb.connect(folder / "warehouse" / "warehouse.duckdb", read_only=True) as warehouse:
        return times, warehouse.sql('select "no", name, amount::text from b.rows').fetchall()


def compare(options: argparse.Namespace) -> None:
    import psutil

    from driftkit.fetch.browser.pool import megabytes

    def weigh(page: int) -> None:
        if page % max(1, options.pages // 10) == 0:
            sides = {True: [], False: []}
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    sides["python" in child.name()].append(child.pid)
            memory.append(f"{megabytes(sides[False]):.0f}+{megabytes(sides[True]):.0f}")

    # Orphaned browser processes are then ours to wait for, so their CPU time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Portal)
    server.on_page = weigh
    threading.Thread(target=server.serve_forever, daemon=True).start()
    expected = [row for page in range(1, options.pages + 1) for row in rows_of(page)]
    print(f"{'':18} {'wall s':>7} {'CPU s':>7} {'pages/s':>8} {'load':>5}  MB (PSS) of browser+Python at each tenth")
    for tool in ("driftkit", *(PEERS if options.peers else ())):
        memory = []
        with tempfile.TemporaryDirectory() as folder:
            (wall, cpu), rows = measure(tool, options, f"http://127.0.0.1:{server.server_port}", Path(folder))
        if sorted(map(tuple, rows)) != expected:
            sys.exit(f"{tool} didn't give the right rows: {len(rows)} of {len(expected)}")
        print(
            f"{tool:18} {wall:7.1f} {cpu:7.1f} {options.pages / wall:8.2f} {os.getloadavg()[0]:5.1f} ",
            *memory,
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument(
        "--peers", help="the Python that has scrapy-playwright and Crawlee; left out, only driftkit runs"
    )
    parser.add_argument("--chromium", help="the browser for all three; left out, the one that driftkit finds")
    parser.add_argument("--as-peer", choices=PEERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        found = PEERS[arguments.as_peer](*json.loads(Path("job.json").read_text()))
        Path("rows.json").write_text(json.dumps(found))
    else:
        compare(arguments)
