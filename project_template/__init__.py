"""The data repo that `driftkit init` writes."""
