"""The browser benchmark's job as a user of each peer would write it. It runs in their environment.

Usage: browser_peers.py PEER JOB.json ROWS.json. They wait only for a page's first row, and write the text as it is.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any


def with_scrapy(urls: list[str], launch: dict[str, Any], tabs: int) -> list[list[str]]:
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
            rows.extend(row.css("td::text").getall() for row in response.css("tbody tr"))

    rows = []
    settings = {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": launch,
        "CONCURRENT_REQUESTS_PER_DOMAIN": tabs,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
    process = CrawlerProcess(settings)
    process.crawl(Spider)
    process.start()
    return rows


def with_crawlee(urls: list[str], launch: dict[str, Any], tabs: int) -> list[list[str]]:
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
            concurrency_settings=ConcurrencySettings(tabs, tabs, desired_concurrency=tabs),
            storage_client=MemoryStorageClient(),
            configure_logging=False,
        ).run(urls)

    rows = []
    asyncio.run(crawl())
    return rows


if __name__ == "__main__":
    peer, job, out = sys.argv[1:]
    found = {"scrapy": with_scrapy, "crawlee": with_crawlee}[peer](**json.loads(Path(job).read_bytes()))
    Path(out).write_text(json.dumps(found))
