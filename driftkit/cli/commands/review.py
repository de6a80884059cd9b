"""`review`: deciding on held runs."""

from typing import Annotated

import typer

from driftkit.cli.shell import (
    Format,
    FormatOption,
    ProjectDir,
    TargetOption,
    Why,
    open_project,
    open_store,
    plural,
    print_listing,
    say,
)

commands = typer.Typer(no_args_is_help=True, help="Decide on held runs.")

RunId = Annotated[
    str | None, typer.Argument(help="A held run, or its table. It may be left out when only one run is held.")
]


@commands.command("list")
def list_(output: FormatOption = Format.text, target: TargetOption = None, project_dir: ProjectDir = None) -> None:
    """List what waits for a decision. Runs that are held on the same heals are one item."""
    from driftkit.review import queue

    with open_store(open_project(project_dir), target, read_only=True) as store:
        items = queue(store)
    records = [
        {
            "run_id": item.latest.run_id,
            "table": item.latest.table_id,
            "held_since": f"{item.runs[-1].finished_at:%Y-%m-%d %H:%M}",
            "runs": len(item.runs),
            "rows": item.latest.rows,
            "promotable": item.latest.promotable,
            "reason": item.latest.reason,
        }
        for item in items
    ]
    print_listing(records, output, "No run is held.")


@commands.command()
def show(
    run_id: RunId = None,
    only: Annotated[list[str] | None, typer.Option(help="Show the evidence for this target only.")] = None,
    output: FormatOption = Format.text,
    target: TargetOption = None,
    project_dir: ProjectDir = None,
) -> None:
    """Show why a run is held: its heals, their evidence, and its rows beside those that landed before."""
    from driftkit.cli.dossier import print_dossier
    from driftkit.review import held_run
    from driftkit.review.dossier import dossier

    project = open_project(project_dir)
    with open_store(project, target, read_only=True) as store:
        print_dossier(dossier(project, store, held_run(store, run_id)), output, only or ())


@commands.command()
def promote(run_id: RunId = None, why: Why = "", target: TargetOption = None, project_dir: ProjectDir = None) -> None:
    """Land a held run. Its heals then run unattended."""
    from driftkit import review
    from driftkit.dagster.decisions import record_promotions
    from driftkit.dagster.home import open_instance

    project = open_project(project_dir)
    with open_store(project, target) as store:
        promotions = review.promote(project, store, review.held_run(store, run_id).run_id, why)
        for each in promotions:
            counts = f"{each.change.new:,} new, {each.change.changed:,} changed, {each.change.gone:,} gone"
            say(f"Promoted {each.run.run_id}: {each.run.table_id} has {counts}.", "green")
            if each.change.outdated:
                say(f"  Left out {plural(each.change.outdated, 'row')} that a later run has overtaken.")
        with open_instance(project.root) as instance:
            record_promotions(instance, project, store, promotions)


@commands.command()
def discard(run_id: RunId = None, why: Why = "", target: TargetOption = None, project_dir: ProjectDir = None) -> None:
    """Reject a held run. Its heals aren't proposed again."""
    from driftkit import review

    with open_store(open_project(project_dir), target) as store:
        for run in review.discard(store, review.held_run(store, run_id).run_id, why):
            say(f"Discarded {run.run_id} of {run.table_id}.")


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="review", rich_help_panel="Review")
