"""The pacer on a simulated event loop, whose timers fire a millisecond late."""

import asyncio
import selectors
import threading
from itertools import pairwise

import pytest

from driftkit.access import Clock, Pacer


class SimulatedTime(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        if timeout:
            self.now += timeout + 0.001
        return super().select(None if timeout is None else 0)


class LoopClock(Clock):
    def monotonic(self):
        return asyncio.get_running_loop().time()


def departures(pacers, count, latency=0.2, during=lambda time, sent: None):
    time, sent = SimulatedTime(), []
    loop = asyncio.SelectorEventLoop(time)
    loop.time = lambda: time.now

    async def request(pacer):
        async with pacer:
            sent.append(time.now)
            during(time, sent)
            await asyncio.sleep(latency)

    async def run():
        await asyncio.gather(*(request(pacer) for _ in range(count) for pacer in pacers))

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(run())
    return sent


def most_in_a_second(sent):
    return max(sum(start <= at < start + 1 for at in sent) for start in sent)


@pytest.mark.parametrize("rate", [2, 20, 200])
def test_nearly_all_of_the_rate_is_used_and_never_more(rate):
    sent = departures([Pacer("o", 1 / rate, 64, LoopClock())], 3 * rate)
    assert (len(sent) - 1) / sent[-1] >= 0.97 * rate
    assert most_in_a_second(sent) <= rate


def test_no_burst_follows_a_blocked_event_loop():
    def block(time, sent):
        time.now += 2 * (len(sent) == 5)

    assert most_in_a_second(departures([Pacer("o", 0.1, 64, LoopClock())], 40, during=block)) <= 10


def test_a_pause_holds_back_requests_that_were_already_waiting():
    pacer = Pacer("o", 0.1, 8, LoopClock())

    def pause(time, sent):
        if len(sent) == 1:
            asyncio.get_running_loop().call_later(0.05, pacer.pause, 30)

    assert departures([pacer], 3, during=pause)[1] >= 30


def test_concurrency_is_held():
    sent = departures([Pacer("o", 0.00001, 3, LoopClock())], 12, latency=1)
    assert most_in_a_second(sent) == 3


@pytest.fixture
def ledger(monkeypatch):
    class Ledger:
        free, told = 0.0, threading.Event()

        def reserve(self, origin, interval):
            start = max(self.free, now := LoopClock().monotonic())
            self.free = start + interval
            return start - now

        def pause(self, origin, seconds):
            self.free = max(self.free, seconds)
            self.told.set()

    async def at_once(function, *arguments):
        return function(*arguments)

    monkeypatch.setattr(asyncio, "to_thread", at_once)
    return Ledger()


@pytest.mark.parametrize("rate", [2, 50])
def test_pacers_that_share_a_back_end_share_the_rate(rate, ledger):
    sent = departures([Pacer("o", 1 / rate, 64, LoopClock(), ledger) for _ in range(3)], 2 * rate)
    assert min(b - a for a, b in pairwise(sent)) > 0.9 / rate
    assert most_in_a_second(sent) <= rate


def test_a_pacer_that_wakes_late_does_not_send_in_anothers_turn(ledger):
    class Drowsy(LoopClock):
        naps = 0

        async def sleep(self, seconds):
            self.naps += 1
            await super().sleep(seconds + 0.45 * (self.naps % 3 == 0))

    sent = departures([Pacer("o", 0.5, 64, clock, ledger) for clock in (Drowsy(), LoopClock())], 10)
    assert most_in_a_second(sent) <= 2


def test_a_pause_holds_back_the_other_pacers(ledger):
    first, second = (Pacer("o", 0.5, 1, LoopClock(), ledger) for _ in range(2))

    def pause(time, sent):
        if len(sent) == 1:
            first.pause(30)
            assert ledger.told.wait(10)

    # At most the turn that was already booked is still used.
    assert departures([first, second], 3, during=pause)[2] >= 30
