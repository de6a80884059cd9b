"""The `driftkit` command. Each module in `commands` adds its own; heavy imports wait until one runs."""

import gc
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from driftkit import __version__
from driftkit.errors import DriftkitError

__all__ = ["create_app", "main", "run_as_program"]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"driftkit {__version__}")
        raise typer.Exit


def create_app() -> typer.Typer:
    from driftkit.cli import commands

    app = typer.Typer(name="driftkit", no_args_is_help=True, pretty_exceptions_enable=False)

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
