"""Looking after the warehouse: `compact`, `warehouse move` and `warehouse mirror`."""

from typing import Annotated

import typer

from driftkit.cli.shell import Exclude, ProjectDir, Select, TargetOption, open_project, open_store, plural, say
from driftkit.errors import InvalidCall, Refused


def compact(
    select: Select = None, exclude: Exclude = None, project_dir: ProjectDir = None, target: TargetOption = None
) -> None:
    """Rewrite each table as one file of rows and one of history, and delete files superseded over a day ago."""
    from driftkit import spec

    project = open_project(project_dir)
    with open_store(project, target) as store:
        for table_id in spec.select(project, select or (), exclude or ()):
            done = store.compact(project.tables[table_id])
            outcome = f"{plural(done.files_before, 'file')}, now {done.files_after}"
            say(f"{table_id}: {outcome if done.files_before else 'nothing has landed'}")


def move(
    to: Annotated[str, typer.Argument(help="The target in driftkit.yml to move it to. It must be empty.")],
    source: Annotated[
        str | None, typer.Option("--from", help="The target to move. Default: the local warehouse.")
    ] = None,
    project_dir: ProjectDir = None,
) -> None:
    """Copy a whole warehouse to a target: rows, history, held runs, memory, the log and evidence."""
    if source == to:
        raise InvalidCall(f"--from and the destination are both {to}.")
    project = open_project(project_dir)
    with open_store(project, source) as old, open_store(project, to) as new:
        if not old.runs(limit=1):
            raise Refused(f"{source or 'The local warehouse'} has no runs, so there is nothing to move.")
        moved = old.move_to(new)
    say(
        f"Moved {plural(moved.tables, 'table')}, {plural(moved.runs, 'run')} and {plural(moved.files, 'file')} to {to}."
    )
    say(f"From now on pass --target {to}, or set DRIFTKIT_TARGET. The original is left as it was.")


def mirror(project_dir: ProjectDir = None, target: TargetOption = None) -> None:
    """Print the path of an up-to-date warehouse.duckdb. From object storage, this downloads the files that it reads."""
    with open_store(open_project(project_dir), target, read_only=True) as store:
        say(str(store.mirror()))


def register(app: typer.Typer) -> None:
    app.command()(compact)
    group = typer.Typer(no_args_is_help=True, help="Move a warehouse to a target, or mirror a target's views.")
    group.command()(move)
    group.command()(mirror)
    app.add_typer(group, name="warehouse")
