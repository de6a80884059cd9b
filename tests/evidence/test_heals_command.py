import gzip
import re
import subprocess
import sys

from support.repo import CLAIMS, SWAPPED, claims, claims_page


def test_list_show_and_stats_report_a_heal(repo, healed):
    listed = repo.run("heals", "list", "--format", "json").json
    assert {(each["target"], each["status"]) for each in listed} == {("billed", "pending"), ("paid", "pending")}
    assert "There are more" in repo.run("heals", "list", "--limit", 1).text
    assert repo.run("heals", "list", "--status", "approved").text == "No heals.\n"

    repo.run("review", "promote", "--why", "the columns moved")
    shown = repo.run("heals", "show", healed, "--diff").text
    for part in ("approved", "the columns moved", "td:nth-child(4)", "pass  witnesses", "100.25", "[-", "{+"):
        assert part in shown

    repo.build(full_refresh=True)
    stats = repo.run("heals", "stats", "--format", "json").json
    assert (stats["heals"], stats["runs"], stats["reused"], stats["model_calls"]) == (2, 3, 2, 0)
    assert sum(rung["share"] for rung in stats["rungs"]) == 1
    assert sum(rung["approved"] for rung in stats["rungs"]) == 2


def test_an_unknown_heal_or_age_is_explained(repo):
    for arguments in (("show", "nope"), ("replay", "nope"), ("revoke", "nope"), ("prune", "--older-than", "soon")):
        output = repo.run("heals", *arguments)
        assert output.code == 2
        assert arguments[-1] in output.text


def test_a_heal_replays_offline(repo, portal, healed):
    requests = len(portal.requests)
    replayed = repo.run("heals", "replay", healed, "--format", "json").json
    assert replayed["verdict"] == "same"
    assert replayed["old_values"] == [row["billed"] for row in claims()]
    assert replayed["new_values"] == [row["paid"] for row in claims()]
    assert len(portal.requests) == requests


def test_a_replay_fails_where_the_pages_no_longer_lead_to_the_heal(repo, healed):
    [path] = (repo.root / "warehouse/blobs/evidence/runs").iterdir()
    before, after = gzip.decompress(path.read_bytes()).split(b'"after":')
    path.write_bytes(
        gzip.compress(before + b'"after":' + re.sub(rb"<td [^>]*paid[^>]*>[^<]*</td>|<th>Paid</th>", b"", after))
    )
    assert repo.run("heals", "replay", healed).code == 1


def test_a_target_that_was_found_by_its_description_replays(repo):
    fields = {**CLAIMS["fields"], "paid": {"describe": "the amount paid", "type": "decimal"}}
    heal_id = repo.source(tables={"claims": {**CLAIMS, "fields": fields}}).build()["claims"].fields["paid"].heal_id
    assert repo.run("heals", "replay", heal_id, "--format", "json").json["verdict"] == "same"


def test_revoke_restores_the_table_and_says_what_it_changed(repo, portal):
    repo.build()
    was = repo.query("select no, paid from acme.claims order by no")
    portal.routes["/claims"] = claims_page(claims(range(15)), SWAPPED)
    heal_id = repo.build()["claims"].fields["paid"].heal_id
    repo.run("review", "promote")
    assert "3 rows removed" in repo.run("heals", "revoke", heal_id, "--why", "wrong").text
    assert repo.query("select no, paid from acme.claims order by no") == was


def test_apply_writes_approved_selectors_unless_it_is_a_dry_run(repo, healed):
    source = repo.root / "sources/acme.yml"
    was = source.read_text()
    assert "already has" in repo.run("heals", "apply").text
    repo.run("review", "promote")
    assert "Would write 2 selectors" in repo.run("heals", "apply", "--dry-run").text
    assert source.read_text() == was
    assert repo.run("heals", "apply", "--select", "acme.claims").code == 0
    assert repo.project.tables["acme.claims"].fields["paid"].label == "Paid"
    assert "sources/acme.yml still has this selector" in repo.run("heals", "revoke", healed).text


def test_prune_spares_what_is_recent_and_keeps_the_log(repo, healed):
    assert "Deleted 0 files" in repo.run("heals", "prune").text
    assert "Would delete 3 files" in repo.run("heals", "prune", "--all", "--dry-run").text
    assert "Deleted 3 files" in repo.run("heals", "prune", "--all").text
    assert healed in repo.run("heals", "list").text


def test_listing_heals_loads_no_heavy_library(repo, healed):
    script = "import atexit, sys; from driftkit.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    output = subprocess.check_output([sys.executable, "-c", script, "heals", "list"], cwd=repo.root, text=True).split()
    assert healed in output
    assert not {"pyarrow", "duckdb", "dagster", "numpy", "aiohttp", "driftkit.heal"} & set(output)
