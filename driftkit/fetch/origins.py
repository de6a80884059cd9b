"""What all sources of a build share about an origin: its connections, its pace and its robots.txt."""

import asyncio
import ipaddress
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass

import aiohttp
from yarl import URL

from driftkit.access import Clock, Pacer, Robots, SharedLimits, web_origins
from driftkit.spec.scope import Scope


@dataclass
class Origin:
    pacer: Pacer
    proxy: str | None
    robots: asyncio.Task[Robots] | None = None


class Origins:
    def __init__(self, scopes: Iterable[Scope], clock: Clock, shared: SharedLimits | None) -> None:
        # The pacers bound the connections, per origin.
        self.connector = aiohttp.TCPConnector(limit=0)
        self._scopes: dict[str, list[Scope]] = {}
        self._origins: dict[str, Origin] = {}
        self._clock = clock
        self._shared = shared
        for scope in scopes:
            self.add(scope)

    def add(self, scope: Scope) -> None:
        if scope.granted <= self._clock.today() <= scope.expires:
            for name in web_origins(scope):
                self._scopes.setdefault(name, []).append(scope)

    def __getitem__(self, name: str) -> Origin:
        """Where several scopes name an origin, the strictest limits hold for all."""
        if name not in self._origins:
            interval = max(scope.interval for scope in self._scopes[name])
            concurrency = min(scope.concurrency for scope in self._scopes[name])
            self._origins[name] = Origin(Pacer(name, interval, concurrency, self._clock, self._shared), _proxy(name))
        return self._origins[name]

    async def close(self) -> None:
        tasks = [origin.robots for origin in self._origins.values() if origin.robots]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.connector.close()


def _proxy(origin: str) -> str | None:
    """The environment's proxy. aiohttp's own lookup runs for every request, and would also send ~/.netrc."""
    url = URL(origin)
    host = url.raw_host or ""
    try:
        local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost"
    return None if local or urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(url.scheme)
