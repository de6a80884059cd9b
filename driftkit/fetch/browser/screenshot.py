"""Pictures of saved pages."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from driftkit.fetch.browser.launch import NO_NETWORK, NoBrowser, first_line, start_offline
from driftkit.spec.settings import Browser as BrowserSettings

WIDTH, HEIGHT = 1280, 800
# Ten screens are enough to recognise a page, and the picture's memory grows with its height.
MAX_HEIGHT = 8000
_BOXES = """css => [...document.querySelectorAll(css)].flatMap(element => [...element.getClientRects()])
    .map(box => [box.x + scrollX, box.y + scrollY, box.width, box.height])"""


@dataclass(frozen=True)
class Screenshot:
    png: bytes = field(repr=False)
    boxes: tuple[tuple[float, float, float, float], ...]
    """Left, top, width and height, in the picture's pixels. Text that wraps has a box for each line."""


def screenshot(pages: Sequence[str], settings: BrowserSettings | None = None, boxes: str = "") -> list[Screenshot]:
    """Draw each piece of HTML with scripts off and no network, and find the elements that the CSS `boxes` selects.

    It blocks, so call it off the event loop.
    """
    return asyncio.run(_screenshot(pages, settings or BrowserSettings(), boxes))


async def _screenshot(pages: Sequence[str], settings: BrowserSettings, boxes: str) -> list[Screenshot]:
    from playwright.async_api import Error, async_playwright

    async with async_playwright() as playwright, await start_offline(playwright, settings, pictures=True) as browser:
        try:
            page = await browser.new_page(
                java_script_enabled=False, proxy=NO_NETWORK, viewport={"width": WIDTH, "height": HEIGHT}
            )
            # 204 leaves the page in place if it tries to refresh to another.
            await page.route("**/*", lambda route: route.fulfill(status=204))
            pictures = []
            for html in pages:
                await page.set_content(html)
                png = await page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": MAX_HEIGHT})
                found = await page.evaluate(_BOXES, boxes) if boxes else ()
                pictures.append(Screenshot(png, tuple(map(tuple, found))))
        except Error as error:
            raise NoBrowser(f"the browser couldn't draw the page: {first_line(error)}") from None
        return pictures
