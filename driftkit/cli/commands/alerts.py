"""`alerts`: sending what waits, and trying an address."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from driftkit.cli.shell import ProjectDir, TargetOption, complain, open_project, open_store, plural, say
from driftkit.errors import InvalidCall

commands = typer.Typer(no_args_is_help=True, help="Send alerts outside a build.")


@commands.command()
def send(target: TargetOption = None, project_dir: ProjectDir = None) -> None:
    """Look for stale tables and expiring scopes, and send every message that waits. Each build does this too."""
    from driftkit.notify import deliver

    project = open_project(project_dir)
    with open_store(project, target) as store:
        delivery = deliver(project, store, datetime.now(UTC))
    say(f"Sent {plural(delivery.sent, 'message')}.")
    for problem in delivery.problems:
        complain(problem)
    raise typer.Exit(int(bool(delivery.problems)))


@commands.command("try")
def try_(
    name: Annotated[str, typer.Argument(help="An alert in driftkit.yml.")], project_dir: ProjectDir = None
) -> None:
    """Send a trial message to one alert's address."""
    from driftkit.notify.delivery import send
    from driftkit.spec import suggest

    project = open_project(project_dir)
    if name not in project.settings.alerts:
        raise InvalidCall(f"driftkit.yml has no alert {name}. {suggest(name, project.settings.alerts)}")
    send(project, project.settings.alerts[name], "A trial", f"The alert {name} reaches you here.")
    say("Sent.")


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="alerts")
