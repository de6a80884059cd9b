"""Time, passed in so that tests and replays can set it."""

import asyncio
import time
from datetime import UTC, date, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def today(self) -> date:
        """The local date: the one that people mean when they write it in a scope."""
        return self.now().astimezone().date()

    def monotonic(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
