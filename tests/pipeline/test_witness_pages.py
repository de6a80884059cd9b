"""One-row pages that landed before are evidence, whether they are fetched again or known to be unchanged."""

from support.repo import CLAIMS, claims, claims_page

FEE = {"describe": "the fee", "css": ".fee", "type": "decimal"}


def follow(repo, **fee):
    link = {"describe": "the link to the claim", "css": "td.no a::attr(href)", "type": "url"}
    fields = {"title": {"describe": "the title", "css": "h1"}, "fee": FEE | fee}
    details = {"navigate": {"follow": "claims.link"}, "fields": fields}
    repo.source(tables={"claims": CLAIMS | {"fields": CLAIMS["fields"] | {"link": link}}, "details": details})


def serve(portal, count, fee, edited=()):
    """`fee` gives a claim's fee, or None for a page without one. Editing a claim's row makes its page due."""
    rows = [row | ({"who": "Edited"} if n in edited else {}) for n, row in enumerate(claims(range(count)))]
    portal.routes["/claims"] = claims_page([row | {"no": '<a href="/c/{no}">{no}</a>'.format(**row)} for row in rows])
    for n, row in enumerate(rows):
        shown = "" if fee(n) is None else f'<dt>Fee</dt><dd class="fee">{fee(n)}</dd>'
        portal.routes[f"/c/{row['no']}"] = f"<h1>Claim {n}</h1><dl><dt>Desk</dt><dd>North</dd>{shown}</dl>"
    portal.requests.clear()


def usual(n):
    return f"{40 + 13 * n}.75"


def test_pages_that_were_due_do_not_teach_that_a_field_may_change_on_every_page(repo, portal):
    follow(repo)
    serve(portal, 20, usual)
    repo.build()

    def revised(n):
        return usual(n + 30 * (n < 3))

    serve(portal, 20, revised, edited=range(3))
    assert repo.build()["details"].status == "landed"
    assert len(portal.paths) == 1 + 3 + 3

    serve(portal, 22, lambda n: revised(n + 1), edited=range(3))
    report = repo.build()["details"]
    assert report.status == "held"
    assert "fee: 12 of 12 rows that landed before changed" in report.reason


def test_an_optional_field_is_witnessed_by_pages_that_had_it(repo, portal):
    follow(repo, nullable=True)
    serve(portal, 20, lambda n: usual(n) if n in (7, 13, 18) else None)
    repo.build()
    serve(portal, 22, lambda n: None, edited=range(3))
    report = repo.build()["details"]
    assert report.status == "held"
    assert "including 3 that landed with a value" in report.reason


def test_a_few_new_pages_without_an_optional_field_do_not_teach_that_it_may_vanish(repo, portal):
    follow(repo, nullable=True)
    for count in (20, 22):
        serve(portal, count, lambda n: usual(n) if n < 20 else None)
        assert repo.build()["details"].status == "landed"
    serve(portal, 24, lambda n: None)
    assert repo.build()["details"].status == "held"


def test_unchanged_pages_agree_so_a_few_edits_land_and_do_not_hide_a_redefinition(repo, portal):
    fields = {"title": {"describe": "the title", "css": "h1"}, "fee": FEE}
    repo.source(tables={"details": {"navigate": {"start": [f"/c/C{n:04}" for n in range(40)]}, "fields": fields}})
    serve(portal, 40, usual)
    repo.build()
    serve(portal, 40, lambda n: usual(n + 50 * (n < 6)))
    report = repo.build()["details"]
    assert (report.status, report.unchanged_pages) == ("landed", 34)
    serve(portal, 40, lambda n: usual(n + 1))
    assert repo.build()["details"].status == "held"


def test_an_optional_field_that_half_of_the_pages_lose_holds_the_run(repo, portal):
    follow(repo, nullable=True)
    serve(portal, 20, usual)
    repo.build()
    serve(portal, 22, lambda n: usual(n) if n % 2 else None)
    report = repo.build()["details"]
    assert report.status == "held"
    assert "that landed with a value are now blank" in report.reason
