"""Each kind of check passes good rows, and names exactly the bad ones."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from driftkit.quality import Context, checks_of, expectation_problems, needs_warm_up, validate, validation
from driftkit.spec import load_files, table_from

MONEY = pa.decimal128(38, 9)
TYPES = {"billed": "decimal", "paid": "decimal", "units": "integer", "filed": "date", "seen": "timestamp"}
ROWS = pa.table(
    {
        "no": ["A1", "A2", "A2", None],
        "billed": pa.array([Decimal("0.3"), Decimal("1.50"), Decimal("-5"), None], MONEY),
        "paid": pa.array([Decimal("0.3"), Decimal("2"), None, None], MONEY),
        "units": [2**60, 2**60 + 1, None, None],
        "filed": [date(2026, 1, 1), date(9999, 12, 31), None, date(2025, 12, 31)],
        "seen": pa.array([datetime(2026, 1, 1, h, tzinfo=UTC) for h in (0, 12, 22, 23)], pa.timestamp("us", "UTC")),
        "codes": [["a", "b"], [], ["c", "x", "x"], None],
    }
)


def table(contract, **options):
    fields = {name: {"describe": name, "type": TYPES.get(name, "string"), **options} for name in ROWS.column_names}
    fields["codes"]["many"] = True
    return table_from({"fields": fields, "contract": contract})


def only(contract, rows=ROWS, context=None, **options):
    _, result = validate(table(contract, **options), rows, context)
    return result


def failing(result):
    assert "can't be evaluated" not in result.observed
    return None if result.passed else result.failing.to_pylist()


CASES = [
    ({"columns": {"billed": {"min": 0}}}, [2]),
    ({"columns": {"billed": {"min": -5, "max": 1.5}}}, None),
    ({"columns": {"paid": {"min": 0.3, "max": "0.3"}}}, [1]),
    ({"columns": {"filed": {"min": "2026-01-01", "max": "2026-12-31"}}}, [1, 3]),
    ({"columns": {"seen": {"max": "2026-01-01"}}}, None),
    ({"columns": {"seen": {"min": "2026-01-01T12:00:00"}}}, [0]),
    ({"columns": {"paid": {"max_nulls": "50%"}}}, None),
    ({"columns": {"paid": {"max_nulls": "49%"}}}, [2, 3]),
    ({"columns": {"codes": {"max_nulls": 0}}}, [1, 3]),
    ({"columns": {"no": {"unique": True}}}, [1, 2]),
    ({"columns": {"units": {"unique": True}}}, None),
    ({"columns": {"codes": {"unique": True}}}, [2]),
    ({"columns": {"no": {"accepted_values": ["A2"]}}}, [0]),
    ({"columns": {"billed": {"accepted_values": [0.3, "1.5"]}}}, [2]),
    ({"columns": {"codes": {"accepted_values": ["a", "b"]}}}, [2]),
    ({"rules": ["paid <= billed"]}, [1]),
    ({"rules": ["len(codes) < 3 -- a comment"]}, [2]),
    ({"rules": ["billed >= avg(billed) OVER (PARTITION BY no)"]}, [2]),
    ({"expectations": [{"expect_column_values_to_match_regex": {"column": "no", "regex": "2$"}}]}, [0]),
    (
        {"expectations": [{"expect_column_values_to_be_between": {"column": "filed", "min_value": date(2026, 1, 1)}}]},
        [3],
    ),
    ({"expectations": [{"expect_compound_columns_to_be_unique": {"column_list": ["no", "billed"]}}]}, None),
    (
        {"expectations": [{"expect_column_values_to_be_null": {"column": "no", "row_condition": 'col("paid") > 1'}}]},
        [1],
    ),
]


@pytest.mark.parametrize(("contract", "expected"), CASES)
def test_a_check_names_its_failing_rows(contract, expected):
    chunked = pa.concat_tables([ROWS.slice(0, 1), ROWS.slice(1)])
    assert failing(only(contract, chunked)) == expected


@pytest.mark.parametrize("contract", [contract for contract, _ in CASES])
def test_no_rows_break_no_check_on_rows(contract):
    assert only(contract, ROWS.slice(0, 0)).passed


def test_a_date_bound_on_timestamps_is_a_day_in_the_fields_zone():
    assert failing(only({"columns": {"seen": {"max": "2026-01-01"}}}, timezone="Europe/Berlin")) == [3]


@pytest.mark.parametrize(
    ("limits", "before", "passed"),
    [
        ({"min": 4, "max": 4}, None, True),
        ({"min": 5}, None, False),
        ({"max": 3}, None, False),
        ({"max_drop": "60%"}, 10, True),
        ({"max_drop": "60%"}, 11, False),
        ({"max_drop": "0%"}, None, True),
    ],
)
def test_row_counts(limits, before, passed):
    result = only({"row_count": limits}, context=Context(previous_count=before))
    assert (result.passed, result.observed[:6]) == (passed, "4 rows")


def test_references_look_in_the_other_table_and_in_a_tables_own_run():
    landed = {("s.other", "no"): pa.array(["A1"]), ("s.t", "no"): pa.array([])}
    context = Context(lookup=lambda *column: landed[column])
    assert failing(only({"columns": {"no": {"references": "other.no"}}}, context=context)) == [1, 2]
    assert only({"columns": {"no": {"references": "t.no"}}}, context=context).passed


def test_a_shift_is_measured_against_landed_rows():
    def units(scale, count=500):
        return pa.table({"units": [n * scale for n in range(count)]})

    contract = {"columns": {"units": {"max_shift": {"psi": 0.25, "ks": 0.3}}}}
    assert only(contract, units(1), Context(previous=units(1))).passed
    assert not only(contract, units(100), Context(previous=units(1))).passed
    assert "not compared" in only(contract, units(100), Context(previous=units(1, 5))).observed


def test_misfits_hold_a_run_unless_the_contract_allows_that_many():
    context = Context(misfits=pa.table({"field": ["paid"], "text": ["soon\x1b"], "problem": ["not a number"]}))
    [strict], [lenient] = (validate(table(c), ROWS, context) for c in ({}, {"max_misfits": 1}))
    assert (strict.passed, lenient.passed) == (False, True)
    assert strict.observed == "1 misfit: 1 in paid, such as 'soon\\x1b': not a number"
    assert "soon" not in validate(table({}, sensitive=True), ROWS, context)[0].observed


def test_new_columns_take_the_contracts_severity():
    result = only({"new_columns": "warn"}, context=Context(new_columns=("Tax",)))
    assert (result.passed, result.severity, result.observed) == (False, "warn", "new: 'Tax'")


@pytest.mark.parametrize(
    "contract",
    [
        {"columns": {"no": {"unique": True}}},
        {"rules": ["no = 'A1'"]},
        {"rules": ["no::INT > 0"]},
        {"expectations": [{"expect_column_distinct_values_to_be_in_set": {"column": "no", "value_set": ["x"]}}]},
    ],
)
def test_sensitive_values_are_never_shown(contract):
    assert re.search(r"A\d", only(contract).observed)
    hidden = only(contract, sensitive=True)
    assert not hidden.passed
    assert not re.search(r"A\d", hidden.observed)


def test_an_aggregate_reports_what_it_observed():
    mean = {"column": "paid", "min_value": 100, "severity": "warn"}
    result = only({"expectations": [{"expect_column_mean_to_be_between": mean}]})
    assert (result.passed, result.severity, result.observed) == (False, "warn", "observed 1.15")


def test_a_rule_reaches_no_file(tmp_path):
    (source := tmp_path / "in.txt").write_text("A1")
    for sql in (f"no = (SELECT content FROM read_text('{source}'))", f"true; COPY (SELECT 1) TO '{tmp_path}/out'"):
        assert "can't be evaluated" in only({"rules": [sql]}).observed
    assert list(tmp_path.iterdir()) == [source]


def test_a_rule_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(validation, "RULE_SECONDS", 0.1)
    assert "within 0.1 s" in only({"rules": ["(SELECT sum(hash(range)) FROM range(1e15::BIGINT)) > 0"]}).observed


@pytest.mark.parametrize(
    ("item", "hint"),
    [
        ("expect_colum_mean_to_be_between: {column: a}", "Did you mean expect_column_mean_to_be_between?"),
        ("expect_column_mean_to_be_between: {column: a, min_valu: 1}", "Did you mean min_value?"),
        ("expect_column_values_to_be_null: {column: a, row_condition: a>1, condition_parser: pandas}", "row_condition"),
    ],
)
def test_a_bad_expectation_is_reported_at_its_line(item, hint):
    source = "tables: {t: {navigate: {start: /}, fields: {a: {css: a}}, contract: c}}"
    files = {"driftkit.yml": "name: x", "sources/s.yml": source, "contracts/c.yml": f"expectations:\n- {item}"}
    project = load_files(files)
    [problem] = expectation_problems(project)
    assert (problem.file, problem.line) == ("contracts/c.yml", 2)
    assert hint in problem.hint
    assert not validate(project.tables["s.t"], pa.table({"a": ["1"]}))[1].passed


def test_names_are_distinct_and_valid_in_dagster():
    rules = ["paid < billed", "paid > billed", "paid > billed", {"sql": "true", "name": "größe"}]
    names = [check.name for check in checks_of(table({"rules": rules}))]
    assert len(set(names)) == 5
    assert all(re.fullmatch(r"[A-Za-z0-9_]+", name) for name in names)


def test_threads_get_their_own_results():
    contract = {"columns": {"units": {"max": 0}, "billed": {"min": 0}}, "rules": ["units <= 0"]}

    def run(count):
        rows = pa.table({"units": list(range(count)), "billed": [1.0] * count})
        return [failing(result) for result in validate(table(contract), rows)[1:]]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(2, 10))) == [[[*range(1, n)], None, [*range(1, n)]] for n in range(2, 10)]


def test_an_empty_contract_needs_no_great_expectations():
    code = (
        "import sys, pyarrow; from driftkit import quality, spec\n"
        "quality.validate(spec.table_from({'fields': {'a': {'css': 'a'}}}), pyarrow.table({}))\n"
        "sys.exit('great_expectations' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert (needs_warm_up(table({})), needs_warm_up(table({"row_count": {"min": 1}}))) == (False, True)
