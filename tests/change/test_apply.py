import pytest

from driftkit import review
from driftkit.change.apply import edits, waiting
from support.repo import CLAIMS, SWAPPED, claims, claims_page


def promote_and_apply(repo, *tables):
    with repo.store() as store:
        for item in review.queue(store):
            review.promote(repo.project, store, item.latest.run_id)
        project = repo.project
        found, refusals = edits(project, [each for name in tables for each in waiting(project.tables[name], store)])
    for edit in found:
        edit.write(project)
    return found, refusals


@pytest.fixture
def redesign(repo, portal):
    def redesign(page=None):
        repo.build()
        portal.routes["/claims"] = page or claims_page(claims(range(14)), SWAPPED)
        repo.build()

    return redesign


def test_applied_selectors_are_intact_afterwards_and_nothing_waits(repo, redesign):
    redesign()
    promote_and_apply(repo, "acme.claims")
    assert repo.project.tables["acme.claims"].fields["paid"].label == "Paid"
    report = repo.build()["claims"]
    assert (report.status, report.healed, report.changed) == ("landed", {}, 0)
    assert promote_and_apply(repo, "acme.claims") == ([], [])


def test_an_inherited_target_is_overridden_in_the_healed_source_only(repo, redesign):
    repo.source("twin", {"claims": {"extends": "acme.claims"}})
    redesign()
    [edit], refusals = promote_and_apply(repo, "twin.claims")
    assert (edit.file, refusals) == ("sources/twin.yml", [])
    assert repo.project.tables["acme.claims"].fields["paid"].css == CLAIMS["fields"]["paid"]["css"]


def test_lines_that_another_table_shares_are_left_for_a_person(repo, redesign):
    repo.source("twin", {"claims": {"extends": "acme.claims"}})
    redesign()
    found, refusals = promote_and_apply(repo, "acme.claims")
    assert found == []
    assert "twin.claims shares these lines" in refusals[0]


def test_a_header_does_not_become_a_template(repo, redesign):
    redesign(claims_page(claims(range(14)), SWAPPED).replace("Paid<", "Paid {{ env_var('HOME') }}<"))
    promote_and_apply(repo, "acme.claims")
    assert repo.project.tables["acme.claims"].fields["paid"].label == "Paid {{ env_var('HOME') }}"


def test_a_healed_next_link_is_applied_too(repo, portal):
    repo.source(tables={"claims": CLAIMS | {"navigate": {"start": "/claims", "next": {"css": "a.next"}}}})
    portal.routes["/two"] = claims_page(claims(range(12, 20)))
    for name in ("next", "onward"):
        portal.routes["/claims"] = claims_page(tail=f'<nav><a class="{name}" href="/two">Next</a></nav>')
        repo.build()
    promote_and_apply(repo, "acme.claims")
    assert repo.project.tables["acme.claims"].navigate.next.css != "a.next"
    assert repo.build()["claims"].reason == ""
    assert promote_and_apply(repo, "acme.claims") == ([], [])
