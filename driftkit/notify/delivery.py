"""Sends what the outbox holds. A message that can't be sent stays there for the next time."""

import logging
import os
from dataclasses import dataclass
from datetime import datetime

from driftkit.display import printable
from driftkit.errors import DriftkitError
from driftkit.notify.messages import Letter, overdue
from driftkit.spec import Alert, Project, render
from driftkit.store import Message, Store

HEARTBEAT_SECONDS = 10


class Undelivered(DriftkitError):
    """Its message never holds the address."""


@dataclass(frozen=True)
class Delivery:
    sent: int = 0
    problems: tuple[str, ...] = ()


def deliver(project: Project, store: Store, now: datetime) -> Delivery:
    """Queue what time alone has made news, then send everything that waits, oldest first."""
    if not project.settings.alerts:
        return Delivery()
    store.outbox.add(overdue(project, store.landed_at(), now))
    sent = 0
    problems: dict[str, str] = {}
    unsent: list[Message] = []
    try:
        # One at a time, so that a crash leaves only one message claimed.
        while claimed := store.outbox.claim(1):
            unsent += claimed
            letter = Letter.model_validate_json(claimed[0].body)
            if letter.alert in problems:
                continue
            try:
                if alert := project.settings.alerts.get(letter.alert):
                    sent += _send(letter, alert, project, store)
                store.outbox.mark_sent(unsent.pop().key)
            except DriftkitError as error:
                problems[letter.alert] = f"alerts.{letter.alert} wasn't sent, and will be tried again: {error}"
    finally:
        for message in unsent:
            store.outbox.release(message.key)
    return Delivery(sent, tuple(problems.values()))


def send(project: Project, alert: Alert, title: str, text: str) -> None:
    import apprise

    # It logs addresses, and the servers' answers.
    logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="driftkit", app_desc="driftkit", async_mode=False))
    if not sender.add(render(alert.to, os.environ, project.vars)):
        raise Undelivered("Apprise doesn't understand its address")
    title = " ".join(printable(f"[{project.settings.name}] {title}").split())
    if not sender.notify(printable(text), title, body_format=apprise.NotifyFormat.TEXT):
        raise Undelivered("its server refused the message or didn't answer")


def ping_heartbeat(project: Project) -> str | None:
    """Tell the monitor that a build has run, whatever came of it. Returns the problem, if any."""
    if not project.settings.heartbeat:
        return None
    import urllib3

    try:
        url = render(project.settings.heartbeat, os.environ, project.vars)
        status = urllib3.request("GET", url, timeout=HEARTBEAT_SECONDS, retries=False).status
    except DriftkitError as error:
        return f"The heartbeat wasn't sent: {error}"
    except urllib3.exceptions.HTTPError as error:
        return f"The heartbeat wasn't sent: {type(error).__name__}"
    return f"The heartbeat's URL answered {status}." if status >= 400 else None


def _send(letter: Letter, alert: Alert, project: Project, store: Store) -> bool:
    written: Letter | None = letter
    if letter.run_id:
        from driftkit.notify.rows import with_rows

        written = with_rows(letter, alert, project, store)
    if written:
        send(project, alert, written.title, written.text)
    return written is not None
