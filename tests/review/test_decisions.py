import pytest

from driftkit import review
from driftkit.errors import InvalidCall, Refused
from driftkit.review.dossier import dossier
from support.repo import CLAIMS, SWAPPED, claims, claims_page


@pytest.fixture
def held(repo, portal):
    repo.build()
    portal.routes["/claims"] = claims_page(claims(range(14)), SWAPPED)
    return repo.build()["claims"]


def test_daily_runs_held_on_the_same_heals_are_one_item_and_one_decision(repo, portal, held):
    portal.routes["/claims"] = claims_page(claims(range(16)), SWAPPED)
    again = repo.build()["claims"]
    with repo.store() as store:
        [item] = review.queue(store)
        assert [run.run_id for run in item.runs] == [again.run_id, held.run_id]
        promoted = review.promote(repo.project, store, again.run_id, "checked", "finance")
        assert [each.change.new for each in promoted] == [2, 2]
        assert review.queue(store) == []
        assert store.run(held.run_id).decision.why == "checked"


def test_a_discarded_heal_is_not_proposed_again(repo, held):
    with repo.store() as store:
        review.discard(store, held.run_id)
        with pytest.raises(Refused):
            review.promote(repo.project, store, held.run_id)
    again = repo.build()["claims"]
    assert again.status == "held"
    assert again.fields["paid"].status == "unresolved"


def test_revoking_a_heal_puts_the_table_back_and_stops_using_it(repo, held):
    before = repo.query("select no, billed, paid from acme.claims order by no")
    with repo.store() as store:
        review.promote(repo.project, store, held.run_id)
        assert review.revoke(repo.project, store, held.fields["paid"].heal_id).removed == 2
    assert repo.query("select no, billed, paid from acme.claims order by no") == before
    assert repo.build()["claims"].status == "held"


def test_a_run_may_be_left_unnamed_only_when_it_is_the_only_one(repo, held):
    with repo.store() as store:
        assert review.held_run(store, None).run_id == review.held_run(store, "acme.claims").run_id == held.run_id
    repo.source("other", {"claims": CLAIMS | {"contract": {"row_count": {"min": 99}}}}).build("other")
    with repo.store() as store, pytest.raises(InvalidCall, match="Several"):
        review.held_run(store, None)


def test_a_dossier_sets_known_rows_beside_their_past_and_masks_sensitive_values(repo, held):
    paid = CLAIMS["fields"]["paid"] | {"sensitive": True}
    repo.source(tables={"claims": CLAIMS | {"fields": CLAIMS["fields"] | {"paid": paid}}})
    with repo.store() as store:
        found = dossier(repo.project, store, store.run(held.run_id))
    first = found.witnesses["billed"][0]
    assert (first.key, first.before, first.now) == ("C0000", "500.50", "500.50")
    assert "100.25" not in repr(found.witnesses) + str(found.rows.to_pylist())
