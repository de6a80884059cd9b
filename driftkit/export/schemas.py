"""The JSON Schemas of the YAML files, which the template's comments point editors to."""

import json
from pathlib import Path

from driftkit.files import write_atomically
from driftkit.spec import json_schemas

FOLDER = ".driftkit"


def write_schemas(folder: Path) -> None:
    for kind, schema in json_schemas().items():
        write_atomically(folder / f"{kind}.schema.json", f"{json.dumps(schema, indent=2)}\n".encode())
