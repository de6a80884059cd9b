"""The portals' data and pages."""

from pathlib import Path

import pytest

from driftkit.spec import load_project
from driftkit_testbench import CANARIES, Bench, BenchError, Request
from driftkit_testbench.portals import PORTALS

ROOT = Path(__file__).parents[2]


def keys(site):
    return {row[site.portal.key] for row in site.truth()}


@pytest.mark.parametrize("portal", PORTALS)
def test_the_same_seed_gives_the_same_pages_and_another_seed_does_not(portal):
    first, again, other = (Bench(seed).answer(Request("GET", f"/{portal}")).body for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("portal", PORTALS)
def test_a_few_days_bring_new_changed_and_unchanged_records(portal):
    site = Bench()[portal]
    before = {row[site.portal.key]: row for row in site.truth()}
    for _ in range(3):
        site.advance()
    same = [row == before[row[site.portal.key]] for row in site.truth() if row[site.portal.key] in before]
    assert keys(site) - before.keys()
    assert set(same) == {True, False}


@pytest.mark.parametrize("portal", PORTALS)
def test_a_day_without_overlap_shares_no_key_with_the_last(portal):
    site = Bench()[portal]
    before = keys(site)
    site.advance(overlap=False)
    assert keys(site)
    assert not keys(site) & before


@pytest.mark.parametrize(("portal", "status"), [("claims", 200), ("catalogue", 404)])
def test_only_some_portals_keep_the_pages_of_unlisted_records(portal, status):
    bench = Bench()
    link = bench[portal].truth()[0]["link"]
    bench[portal].advance(overlap=False)
    assert bench.answer(Request("GET", link)).status == status


def test_every_canary_is_on_the_page_and_none_is_in_a_declared_field():
    bench = Bench()
    page = bench.answer(Request("GET", "/claims")).body
    truth = str([site.truth(table) for site in bench.sites.values() for table in site.portal.tables])
    assert [place for place, canary in CANARIES.items() if canary not in page or canary in truth] == []


def test_swapped_columns_keep_their_labels():
    bench = Bench()
    bench["claims"].swap_columns("billed", "paid")
    page = bench.answer(Request("GET", "/claims")).body
    assert page.index(">Paid</th>") < page.index(">Allowed</th>") < page.index(">Billed</th>")


def test_a_written_project_declares_the_fields_that_the_key_holds(bench, tmp_path):
    bench.write_project(tmp_path, approve="proven")
    project = load_project(tmp_path)
    for table in project.tables.values():
        assert tuple(table.fields) == bench[table.source].table(table.name).fields
        assert table.approve == "proven"
        assert bench.origin in str(project.sources[table.source].scope.origins)


def test_the_repository_root_is_the_same_data_repo_that_the_package_ships():
    shipped = ROOT / "testbench" / "project"
    names = sorted(path.relative_to(shipped) for path in shipped.rglob("*.yml"))
    assert len(names) == 7
    assert [name for name in names if (ROOT / name).read_bytes() != (shipped / name).read_bytes()] == []


def test_unknown_names_are_answered_with_the_valid_ones():
    with pytest.raises(BenchError, match="claims, invoices, catalogue"):
        Bench()["claim"]
    with pytest.raises(BenchError, match="to_cards"):
        Bench()["claims"].redesign("to_card")


def test_a_port_in_use_is_a_clear_error(bench):
    with pytest.raises(BenchError, match="Choose another port"), Bench(port=int(bench.origin.rpartition(":")[2])):
        pass
