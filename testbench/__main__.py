"""`python -m driftkit_testbench`."""

from driftkit_testbench.cli import main

main()
