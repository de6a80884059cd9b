"""Every fault in a project is reported once, at its place, with what to do."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from driftkit.errors import InvalidProject
from driftkit.spec import load_files, manifest

# What is replaced, by what, the text that the position must point at, and words of the report.
FAULTS = [
    ("nullable", "nulable", "nulable", "Did you mean nullable?"),
    ("    fields:\n      notes", "    feilds:\n      notes", "feilds", "Did you mean fields?"),
    ("css: td.no", "selector: td.no", "selector", "Did you mean css?"),
    ("    tags: [money]", "    source: other", "source", "unknown key source"),
    ("      billed: {d", "      link: {d", "link", "duplicate key link"),
    ('"#claims tr"', "#claims tr", " #claims", "tables.claims.rows.css is empty"),
    ('"#claims tr"', "div #claims tr", "div", "cut off after div"),
    ("css: a.next}", "css: #next}", "#next", "Quote the selector"),
    ("en_US", "NO", "NO", 'Quote it: "NO"'),
    ("      notes:", "      on:", "on", "boolean true"),
    ("en_US", "xx_YY", "xx_YY", "is not a locale"),
    ("locale: en_US", "timezone: Europe/Berln", "Europe", "Did you mean Europe/Berlin?"),
    ("locale: en_US", "encoding: zlib", "zlib", "not an encoding"),
    ("locale: en_US", "encoding: ansi-x", "ansi", "not an encoding"),
    ("0 6 *", "0 66 *", '"0 66', "66 is no hour"),
    ("td.billed", "td..billed", "td..", "not a CSS selector"),
    ("td.billed", '"td[a"', '"td[', "left open"),
    ("td.billed", "[data-billed]", "[data", "Quote text that starts with ["),
    ("xpath: //p", 'xpath: "//p["', '"//p', "not an XPath"),
    ("xpath: //p", "json: $.a", "$.a", "not a JMESPath"),
    ("xpath: //p", "xpath: //p, css: p", "//p", "Keep one of"),
    ("^[A-Z]+$", "(a", "'(a", "not a regular expression"),
    ("the amount billed", "the amount, in euros", "in euros", "a comma starts the next key"),
    ("type: decimal, n", "type: decmal, n", "decmal", "Did you mean decimal?"),
    ("[claim_no]", "[claimno]", "claimno", "Did you mean claim_no?"),
    ("contract: claims", "contract: claim", "claim", "Did you mean claims?"),
    ("claims.link", "claim.link", "claim.link", "Did you mean acme.claims?"),
    ("claims.link", "claims.billed", "claims.billed", "type: url"),
    ("claims.link", "details.notes", "details", "its own rows"),
    ("      notes:", "      _notes:", "_notes", "lineage"),
    ("      notes:", "      a: {css: b}\n      A:", "A:", "only in case"),
    ("  details:", "  Claims:", "Claims", "only in case"),
    ("  details:", "  claims__history:", "claims__", "single _"),
    ("start: /claims", "start: [/a, 'https://other.example/b']", "'https", "outside scope.origins"),
    ("next: {describe: the next page, css: a.next}", "next:", "next", "is empty"),
    ("next: {describe: the next page, css: a.next}", "infinite_scroll: true", "true", "engine: browser"),
    ("\"{{ env_var('ACME_PASSWORD') }}\"", "{{ env_var('A') }}", "{ env", "Quote a value"),
    ("start: /claims", "start: \"/{{ var('year') }}\"", '"/', "there is no var year"),
    ("start: /claims", 'start: "{{ var.__globals__.clear() }}"', '"{', "does too much"),
    ("start: /claims", "start: \"{{ 'a' * 99999999999 }}\"", '"{', "does too much"),
    ("2027-11-01", "11/01/2027", "11/01", "year-month-day"),
    ("locale: en_US", "locale:\xa0en_US", "\xa0", "non-breaking space"),
    ("{describe: the notes, xpath: //p}", "{describe: notes, fact_of: notes}", "notes}", "not text from the page"),
    ("concurrency: 4", "concurrency: many", "many", "a whole number"),
    ("concurrency: 4", "concurrency: 0", "0", "minimum of 1"),
    ("paid <= billed", "payd <= billed", "payd", "Did you mean paid?"),
    ("paid <= billed", "paid + billed", "paid +", "neither true nor false"),
    ("paid <= billed", "paid <=", "paid <=", "DuckDB can't use this"),
    ("  billed: {min: 0}", "  biled: {min: 0}", "biled", "Did you mean billed?"),
    ("{min: 0}", "{min: 2026-01-01}", "2026", "can't be compared"),
    ("{min: 0}", "{min: 2, max: 1}", "2,", "Swap them"),
    ("{min: 0}", "{accepted_values: [1, free]}", "[1", "free is not decimal"),
    ("50%", "50", "50", "percentage"),
    ("26h", "soon", "soon", "not a duration"),
    ("xpath: //p", "xpath: //p, clean: [{sql: uper(value)}]", "uper", "DuckDB can't use this"),
    ("xpath: //p", "xpath: //p, clean: {python: tidy}", "tidy", "module:function"),
    ("name: shop", "name: shop\ndefaults: {scope: {basis: owner}}", "basis", "unknown key basis"),
    ("name: shop", "name: shop\nunions: {all: {tables: nothing}}", "all", "No table matches nothing"),
    ("en_US", "!!python/name:os.getcwd en_US", "!!", "Tags aren't read"),
]


def problems(files):
    with pytest.raises(InvalidProject) as caught:
        load_files(files, environ={})
    return caught.value.problems


@pytest.mark.parametrize(("old", "new", "at", "words"), FAULTS)
def test_a_fault_is_reported_once_at_its_place(files, edit, old, new, at, words):
    path = edit(old, new)
    found = problems(files)
    [problem] = [problem for problem in found if problem.file == path]
    assert words in str(problem)
    assert files[path].split("\n")[problem.line - 1][problem.column - 1 :].startswith(at)
    assert len(found) == 1 or "duplicate" in words


def test_faults_of_every_stage_and_file_come_at_once(files, edit):
    edit("nullable", "nulable")
    edit("td.billed", "td..billed")
    edit("2027-11-01", "soon")
    edit("[claim_no]", "[claimno]")
    edit("claims.link", "claim.link")
    edit("paid <=", "payd <=")
    files["sources/broken.yml"] = "a: [b"
    assert len(problems(files)) == 7


def test_a_literal_secret_is_refused_without_being_repeated(files, edit):
    edit("\"{{ env_var('ACME_PASSWORD') }}\"", "hunter2")
    [problem] = problems(files)
    assert "env_var" in problem.hint
    assert "hunter2" not in str(problem)


def test_a_cycle_is_spelt_out(files, edit):
    edit("{min: 0}", "{min: 0}\n  claim_no: {references: details.notes}")
    [problem] = problems(files)
    assert "acme.claims → acme.details → acme.claims" in problem.message


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("sources/Quarantine.yml", "uses the name"),
        ("sources/ACME.yml", "only in case"),
        ("sources/acme.yaml", "same name"),
        ("sources/a.b.yml", "can't name a source"),
    ],
)
def test_a_source_needs_a_name_of_its_own(files, path, words):
    files[path] = files["sources/acme.yml"]
    [problem] = problems(files)
    assert words in problem.message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("#" * 2_000_001, "larger than"),
        ("a: " + "[" * 100_000, "nest"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nested"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)), "200,000 values"),
        (
            f"tables:\n t: {{tags: [{'x,' * 5000}]}}\n" + "".join(f" t{n}: {{extends: t}}\n" for n in range(99)),
            "200,000 values",
        ),
        ("a: &a [*a]", "no anchor"),
        ("a: 1\n---\nb: 2", "second document"),
        ("description: café".encode("cp1252"), "not UTF-8"),
        ("a: \x00", "control character"),
        ("- a", "keys and values"),
        ("", "has no tables"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_source_or_past_a_limit_is_refused(files, content, words):
    [problem] = problems({**files, "sources/other.yml": content})
    assert words in problem.message


VALUES = [
    "",
    "~",
    "[]",
    "{}",
    "[[]]",
    "[~]",
    "{a: b}",
    "{a: }",
    "1",
    "-1.5",
    "no",
    "x",
    "a.b",
    "2026-01-01",
    "'{{ 1 }}'",
]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_value_anywhere_loads_or_is_explained(files, data):
    path = data.draw(st.sampled_from(["sources/acme.yml", "sources/acme.yml", "contracts/claims.yml"]))
    lines = files[path].splitlines()
    number = data.draw(st.integers(0, len(lines) - 1))
    indent = len(lines[number]) - len(lines[number].lstrip())
    end = next((n for n in range(number + 1, len(lines)) if lines[n][: indent + 1].strip()), len(lines))
    lines[number:end] = [f"{lines[number].split(':')[0]}: {data.draw(st.sampled_from(VALUES))}"]
    try:
        assert "acme" in manifest(load_files({**files, path: "\n".join(lines)}))["sources"]
    except InvalidProject as error:
        assert error.problems
