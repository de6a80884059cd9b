"""Real virtual-scrolling grids, fetched from npm once into the user's cache folder."""

# ruff: noqa: E501  (pages are written inline)

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.repo import Repo

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftkit-tests"
FILLERS = [f"c{n}" for n in range(4)]
AG_GRID = f"""<!doctype html><div id=grid style='height: 1000px; width: 500px'></div><script src=/grid.js></script><script>
fetch('/rows').then(reply => reply.json()).then(rowData => agGrid.createGrid(grid, {{rowData, rowHeight: 22, columnDefs: [
  {{field: 'ref', pinned: 'left'}}, {{field: 'name'}}, ...{FILLERS}.map(field => ({{field}})), {{field: 'amount'}}]}}))</script>"""
TABULATOR = """<!doctype html><link rel=stylesheet href=/grid.css><div id=grid></div><script src=/grid.js></script><script>
new Tabulator(grid, {height: 600, ajaxURL: '/rows', columns: ['ref', 'name', 'amount'].map(field => ({field, title: field}))})
</script>"""


def from_npm(package, version, *files):
    archive = CACHE / f"{package}-{version}.tgz"
    if not archive.exists():
        if not (npm := shutil.which("npm")):
            pytest.skip(f"npm isn't installed, so {package} can't be fetched")
        CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run([npm, "pack", "--silent", f"{package}@{version}"], cwd=CACHE, check=True, timeout=120)
    with tarfile.open(archive) as packed:
        return [packed.extractfile(f"package/{file}").read() for file in files]


def read_grid(tmp_path, portal, count, rows, cell):
    records = [(f"R{n * 7919 % 100003:06}", f"Customer {n % 311}", n * 37 % 10007) for n in range(count)]
    served = [dict(zip(("ref", "name", "amount"), record, strict=True)) for record in records]
    portal.routes["/rows"] = (200, {"Content-Type": "application/json"}, json.dumps(served))
    fields = {name: {"describe": f"the {name}", "css": f"[{cell}={name}]"} for name in served[0]}
    fields["amount"]["type"] = "integer"
    table = {"navigate": {"start": "/"}, "rows": {"describe": "a row", "css": rows}, "key": ["ref"], "fields": fields}
    repo = Repo(tmp_path, portal.origin).source("grid", {"rows": table}, engine="browser")
    report = repo.build()["rows"]
    assert report.status == "landed", report.reason
    assert repo.query("select ref, name, amount from grid.rows order by _position") == records


def test_ag_grid_is_read_whole_with_5000_rows_a_pinned_column_and_columns_out_of_view(tmp_path, portal):
    [script] = from_npm("ag-grid-community", "36.3.0", "dist/ag-grid-community.min.js")
    portal.routes |= {"/": AG_GRID, "/grid.js": (200, {"Content-Type": "text/javascript"}, script)}
    read_grid(tmp_path, portal, 5000, ".ag-row:has([col-id=ref])", "col-id")


def test_tabulator_is_read_whole_though_its_rows_have_no_index(tmp_path, portal):
    script, style = from_npm("tabulator-tables", "6.7.1", "dist/js/tabulator.min.js", "dist/css/tabulator.min.css")
    portal.routes |= {
        "/": TABULATOR,
        "/grid.js": (200, {"Content-Type": "text/javascript"}, script),
        "/grid.css": (200, {"Content-Type": "text/css"}, style),
    }
    read_grid(tmp_path, portal, 600, ".tabulator-row", "tabulator-field")
