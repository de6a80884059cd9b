"""The bench plants strings where no field reads. Whatever driftkit does, they must reach no file."""

from contextlib import suppress

import pytest

from driftkit import pipeline, review
from driftkit.review.replay import replay
from driftkit.spec import load_project
from driftkit.store import Store
from driftkit_testbench import CANARIES, Bench, DoesNotApply
from support.repo import command

REDESIGNS = {
    "claims": ["renamed_classes", "removed_column", "overhaul"],
    "invoices": ["to_cards", "swapped_values"],
    "catalogue": ["to_table", "decoy_column"],
}


@pytest.mark.parametrize("portal", REDESIGNS)
def test_no_canary_reaches_the_project_and_no_sensitive_value_leaves_the_data(portal, tmp_path, found_in):
    said, doctors = [], set()
    with Bench(seed=1) as bench:
        site = bench[portal]
        bench.write_project(tmp_path, [portal])
        project = load_project(tmp_path)
        pipeline.build(project)
        assert command("snapshot", "--project-dir", tmp_path).code == 0
        for name in REDESIGNS[portal]:
            approved = dict(site.designs)
            site.advance()
            doctors |= {record.get("doctor") for record in (*site.earlier, *site.world.listed)}
            for table in site.portal.tables:
                with suppress(DoesNotApply):
                    site.redesign(name, table=table)
            for table_id in project.tables:
                [report] = pipeline.build(project, [table_id])
                assert not [note for note in report.notes if "evidence" in note]
                if report.promotable and name != "swapped_values":
                    with Store.open(project) as store:
                        review.promote(project, store, report.run_id)
                elif report.status != "landed":
                    site.designs[table_id.partition(".")[2]] = approved[table_id.partition(".")[2]]
        said.append(command("snapshot", "--pages", 2, "--project-dir", tmp_path).text)

    with Store.open(project) as store:
        heal_ids = [heal.event.heal_id for heal in store.heals()]
        verdicts = [replay(project, store, heal_id).verdict for heal_id in heal_ids[::4]]
        sensitive = {
            value
            for table in project.tables.values()
            for name, spec in table.fields.items()
            if spec.sensitive
            for value in store.current(table, [name])[name].drop_null().to_pylist()
        }
    said += [command("heals", "show", each, "--diff", "--project-dir", tmp_path).text for each in heal_ids[::4]]
    (tmp_path / "terminal.txt").write_text("".join(said), "utf-8")

    assert "same" in verdicts
    assert found_in(tmp_path, CANARIES.values()) == set()
    # A patient may have a doctor's name, which is no secret.
    found = found_in(tmp_path, sensitive - doctors)
    assert bool(found) == (portal == "claims")
    assert {(name, value) for name, value in found if not name.startswith("warehouse/data/")} == set()
