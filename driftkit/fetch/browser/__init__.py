"""The browser engine. Chromium only renders: it has no network, and each request goes through the source's client."""

from driftkit.fetch.browser.engine import MAX_TABS, BrowserEngine
from driftkit.fetch.browser.launch import NoBrowser, find_chromium, launch_options
from driftkit.fetch.browser.pool import Browsers
from driftkit.fetch.browser.screenshot import screenshot
from driftkit.fetch.browser.sign_in import sign_in
from driftkit.fetch.browser.snapshot import PIXELS_MARK

__all__ = [
    "MAX_TABS",
    "PIXELS_MARK",
    "BrowserEngine",
    "Browsers",
    "NoBrowser",
    "find_chromium",
    "launch_options",
    "screenshot",
    "sign_in",
]
