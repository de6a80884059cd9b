"""A small valid project, to be edited by each test."""

import pytest

SOURCE = """\
scope:
  origins: [https://portal.example]
  basis: contract
  authorised_by: Order form 114
  granted: 2026-11-01
  expires: 2027-11-01
  identity: Data team, data@example.com
  concurrency: 4
locale: en_US
schedule: "0 6 * * *"
auth:
  form:
    url: /login
    fields:
      password: "{{ env_var('ACME_PASSWORD') }}"
tables:
  claims:
    navigate:
      start: /claims
      next: {describe: the next page, css: a.next}
    rows:
      describe: a claim
      css: "#claims tr"
    key: [claim_no]
    tags: [money]
    fields:
      claim_no: {describe: the claim number, css: td.no, pattern: '^[A-Z]+$'}
      link: {describe: the link, css: "a::attr(href)", type: url}
      billed: {describe: the amount billed, css: td.billed, type: decimal}
      paid: {describe: the amount paid, type: decimal, nullable: true}
    contract: claims
  details:
    navigate:
      follow: claims.link
    fields:
      notes: {describe: the notes, xpath: //p}
"""
CONTRACT = """\
owner: team:finance
freshness: {warn_after: 26h, error_after: 3d}
row_count: {min: 1, max_drop: 50%}
columns:
  billed: {min: 0}
rules:
  - paid <= billed
"""


@pytest.fixture
def files():
    return {"driftkit.yml": "name: shop\n", "sources/acme.yml": SOURCE, "contracts/claims.yml": CONTRACT}


@pytest.fixture
def edit(files):
    def replace(old, new):
        [path] = [path for path, text in files.items() if old in text]
        files[path] = files[path].replace(old, new, 1)
        return path

    return replace
