"""`python -m driftkit` is the `driftkit` command."""

from driftkit.cli import main

main()
