"""Putting an injected session's cookies into the HTTP engine's jar."""

from http.cookies import CookieError, Morsel

import aiohttp
from yarl import URL

from driftkit.access import Clock, Credentials


def cookie_jar(credentials: Credentials, url: URL, clock: Clock) -> aiohttp.CookieJar:
    """The jar for `url`'s scheme and port. It has the session if an origin that gets credentials shares those."""
    # `unsafe` only means that hosts named by IP address may have cookies.
    jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
    if not any((home.scheme, home.port) == (url.scheme, url.port) for home in map(URL, credentials.login_origins)):
        return jar
    for cookie in credentials.session.cookies:
        if 0 < cookie["expires"] < clock.now().timestamp():
            continue
        morsel: Morsel[str] = Morsel()
        try:
            morsel.set(cookie["name"], cookie["value"], cookie["value"])
            sender = URL.build(scheme=url.scheme, host=cookie["domain"].lstrip("."))
        except (CookieError, ValueError):
            continue  # a whole browser's export also has cookies that no HTTP client would send
        morsel["path"], morsel["secure"] = cookie["path"], cookie["secure"]
        if cookie["domain"].startswith("."):
            morsel["domain"] = cookie["domain"]
        jar.update_cookies({cookie["name"]: morsel}, sender)
    return jar
