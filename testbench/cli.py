"""The bench's command line."""

import sys
import time
from typing import Annotated

import typer

from driftkit_testbench.bench import DEFAULT_PORT, Bench
from driftkit_testbench.login import Login
from driftkit_testbench.model import BenchError
from driftkit_testbench.mutations import MUTATIONS

app = typer.Typer(help="Portals that can be redesigned, and a scorer for tools that read them.", add_completion=False)


@app.command()
def serve(
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1; 0 picks a free one.")] = DEFAULT_PORT,
    seed: Annotated[int, typer.Option(help="Decides the data and the mutations' choices.")] = 0,
    day: Annotated[int, typer.Option(min=0, max=10_000, help="How many days the data has moved on.")] = 0,
    mutate: Annotated[
        list[str] | None, typer.Option(help="TABLE:CLASS[+CLASS…], such as claims:to_cards+relabelled. Repeatable.")
    ] = None,
    login: Annotated[bool, typer.Option(help="Put the portals behind a form login.")] = False,
    latency: Annotated[float, typer.Option(min=0, help="Seconds to wait before each answer.")] = 0,
) -> None:
    """Serve the three portals and print each request, until interrupted."""
    bench = Bench(seed, port=port, latency=latency)
    for site in bench.sites.values():
        site.world = site.world.after(day)
        site.login = Login() if login else None
    for each in mutate or ():
        table, _, classes = each.partition(":")
        bench.site_of(table).redesign(*classes.split("+"), table=table, seed=seed)
    with bench:
        for name in bench.sites:
            print(f"{bench.origin}/{name}", flush=True)
        if login:
            print(f"Sign in as {Login.username} with the password {Login.password}", flush=True)
        while True:
            time.sleep(0.2)
            while bench.requests:
                request = bench.requests.pop(0)
                print(request.method, ascii(request.target)[1:-1], flush=True)


@app.command()
def classes() -> None:
    """List the classes of mutation."""
    for each in MUTATIONS.values():
        print(f"{each.name:24}{'benign' if each.benign else 'adversarial':13}{each.description}")


def main() -> None:
    try:
        app(prog_name="python -m driftkit_testbench")
    except BenchError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
