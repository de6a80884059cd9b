"""Train and score the weights of one-row healing. Run `python -m tools.onerow --help`."""
