"""dbt's selection grammar, and what counts as a modified table."""

import json

import pytest

from driftkit.errors import InvalidCall
from driftkit.spec import load_files, manifest, select

OTHER = """\
tags: nightly
owner: data@example.com
tables:
  notes: {navigate: {start: "/{n}", for_each: {n: {table: acme.details.notes}}}, fields: {a: {css: a}}}
  claims: {navigate: {start: /}, fields: {a: {css: a}}}
"""


@pytest.fixture
def files(files):
    return {**files, "sources/eu/b.yml": OTHER}


@pytest.mark.parametrize(
    ("chosen", "excluded", "expected"),
    [
        (None, "b", "acme.claims acme.details"),
        ("claims", None, "acme.claims b.claims"),
        ("acme.*", None, "acme.claims acme.details"),
        ("*.cl*", "source:b", "acme.claims"),
        ("+notes", None, "acme.claims acme.details b.notes"),
        ("1+notes", None, "acme.details b.notes"),
        ("acme.claims+1", None, "acme.claims acme.details"),
        ("tag:money+", "details", "acme.claims b.notes"),
        ("@details", None, "acme.claims acme.details b.notes"),
        ("tag:nightly,claims details", None, "acme.details b.claims"),
        (["owner:data@example.com", "owner:team:finance"], ["notes"], "acme.claims b.claims"),
        ("path:sources/eu/", None, "b.claims b.notes"),
    ],
)
def test_selection(files, chosen, excluded, expected):
    assert sorted(select(load_files(files), chosen, excluded)) == expected.split()


def test_parents_come_first(files):
    assert select(load_files(files), "notes details acme.claims") == ["acme.claims", "acme.details", "b.notes"]


@pytest.mark.parametrize(
    ("chosen", "words"),
    [("detials", "mean details"), ("tags:x", "mean tag"), ("a++b", "not a selector"), ("state:modified", "--state")],
)
def test_a_slip_is_an_error_and_not_an_empty_build(files, chosen, words):
    with pytest.raises(InvalidCall, match=words):
        select(load_files(files), chosen)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("td.billed", "td.total", ["acme.claims"]),
        ("50%", "60%", ["acme.claims"]),
        ("en_US", "de_DE", ["acme.claims", "acme.details"]),
        ("tags: [money]", "mode: merge  # spelt out", []),
        ("2027-11-01", "2028-11-01", []),
        ("start: /}, fields: {a: {css: a}}", "start: /}, fields: {a: {type: string, css: a}}", []),
    ],
)
def test_modified_means_that_rows_or_checks_could_differ(tmp_path, files, edit, old, new, expected):
    (tmp_path / "manifest.json").write_text(json.dumps(manifest(load_files(files))))
    edit(old, new)
    assert select(load_files(files), "state:modified", state=tmp_path) == expected


def test_a_file_that_is_no_manifest_is_refused(tmp_path, files):
    (tmp_path / "manifest.json").write_text("[]")
    with pytest.raises(InvalidCall, match="driftkit compile"):
        select(load_files(files), "state:new", state=tmp_path)
