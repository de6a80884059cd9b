"""The `driftkit` command. Each module in `commands` adds its own; heavy imports wait until one runs."""

import gc
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer
from typer.core import TyperGroup

from driftkit import __version__
from driftkit.errors import DriftkitError

# The order in which --help lists the commands.
_PANELS = {
    "Start": ("init", "discover", "demo"),
    "Build": ("build", "retry", "preview", "dev"),
    "Read": ("query", "why", "freshness", "export"),
    "Review": ("review", "heals"),
    "Change": ("check", "ls", "compile", "plan", "snapshot", "test"),
    "Operate": ("login", "secrets", "alerts", "compact", "warehouse", "worker"),
}

__all__ = ["create_app", "main", "run_as_program"]


class _Panels(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        for title, names in _PANELS.items():
            for name in names:
                self.commands[name].rich_help_panel = title  # type: ignore[attr-defined]
        return list(dict.fromkeys([*(name for names in _PANELS.values() for name in names), *self.commands]))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"driftkit {__version__}")
        raise typer.Exit


def create_app() -> typer.Typer:
    from driftkit.cli import commands

    app = typer.Typer(name="driftkit", cls=_Panels, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def driftkit(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
        ] = False,
    ) -> None:
        """Trustworthy tables from web portals that have no API."""

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    from driftkit.cli.shell import complain

    try:
        create_app()(arguments, prog_name="driftkit")
    except DriftkitError as error:
        complain(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)


def run_as_program() -> None:
    """`main`, in a process that is driftkit's own and ends with it."""
    from driftkit.processes import collect_garbage_seldom

    collect_garbage_seldom()
    try:
        main()
    finally:
        # Tearing down what Dagster and Great Expectations have built would take half a second each.
        if quality := sys.modules.get("driftkit.quality"):
            quality.shut_down()
        gc.freeze()
