"""The YAML in the manual is a valid project."""

import re
from pathlib import Path

from driftkit.spec import load_files

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_examples_load_together():
    text = "".join((DOCS / page).read_text("utf-8") for page in ("sources.md", "contracts.md"))
    files = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", text, re.S))
    files["sources/acme.yml"] = files["sources/acme.yml"].replace("    key:", "    contract: claims\n    key:")
    project = load_files(files)
    assert list(project.tables) == ["acme.claims", "acme.claim_details", "north.products", "north.offers"]
    assert len(project.tables["acme.claims"].contract.rules) == 2
    assert list(project.tables["north.offers"].fields) == ["title", "price"]
