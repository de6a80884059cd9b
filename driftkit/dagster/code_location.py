"""What `driftkit dev` has Dagster load: the project that the environment names."""

import json
import os

from driftkit.dagster.definitions import load_definitions

defs = load_definitions(
    os.environ.get("DRIFTKIT_PROJECT_DIR", "."),
    target=os.environ.get("DRIFTKIT_TARGET") or None,
    vars=json.loads(os.environ.get("DRIFTKIT_VARS") or "{}"),
)
