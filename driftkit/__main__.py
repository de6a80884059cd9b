"""`python -m driftkit` is the `driftkit` command."""

from driftkit.cli import run_as_program

run_as_program()
