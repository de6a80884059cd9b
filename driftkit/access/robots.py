"""What an origin's robots.txt allows."""

from protego import Protego

from driftkit.access.permit import PRODUCT

# RFC 9309, 2.5: a crawler parses at least 500 KiB and may ignore the rest.
MAX_ROBOTS_BYTES = 512 * 1024


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        text = body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace")
        self._rules = Protego.parse(text) if text else None

    def allows(self, url: str) -> bool:
        return self._rules is None or bool(self._rules.can_fetch(url, PRODUCT))

    @property
    def interval(self) -> float:
        """The seconds between requests that Crawl-delay or Request-rate asks for."""
        if self._rules is None:
            return 0.0
        rate = self._rules.request_rate(PRODUCT)
        return max(
            self._rules.crawl_delay(PRODUCT) or 0.0, rate.seconds / rate.requests if rate and rate.requests else 0
        )
