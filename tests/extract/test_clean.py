import pytest

from driftkit.errors import LimitExceeded
from driftkit.extract import CleanUpFailed


@pytest.mark.parametrize(
    ("text", "clean", "value"),
    [
        ("Was 20 now 15", {"regex": r"now (\d+)"}, "15"),
        ("Was 20", {"regex": r"now (\d+)|$"}, None),
        ("Doe, Jo", {"regex": "(.+), (.+)", "to": r"\2 \1"}, "Jo Doe"),
        ("a-b", [{"replace": {"-": "/"}}, {"split": "/", "take": -1}], "b"),
        ("a", {"split": "/", "take": 1}, None),
        ("?", {"map": {"?": None}}, None),
        ("it's", {"sql": "upper(value) -- loud"}, "IT'S"),
        ("a", {"sql": "nullif(value, 'a')"}, None),
    ],
)
def test_clean_ups_run_in_order(values, text, clean, value):
    assert values([text, None], "string", clean=clean) == [value, None]


def test_a_split_fills_a_typed_list(values):
    texts = [["1; 2", "3"], None, [], ["4;"]]
    assert values(texts, "integer", many=True, clean={"split": ";"}) == [[1, 2, 3], None, [], [4]]


def test_a_link_taken_out_of_a_script_is_made_absolute(values):
    assert values(["go('c?x=1')"], "url", clean={"regex": "'(.*)'"}) == ["https://portal.example/a/c?x=1"]


def test_a_value_that_a_clean_up_cannot_handle_is_a_misfit(problem):
    assert "doesn't match" in problem(["1", "N/A", "x"], "integer", clean={"regex": r"\d"})
    assert "fail" in problem(["1", "x"], "integer", clean={"sql": "value::int * 2"})


def test_a_number_computed_in_sql_is_not_read_by_the_locale(values):
    assert values(["1234"], "float", "de_DE", clean={"sql": "value::int / 1000"}) == [1.234]


def test_sql_cannot_read_files(converted, tmp_path):
    (tmp_path / "private").write_text("private")
    with pytest.raises(CleanUpFailed, match=r"field v.*disabled"):
        converted(["a"], "string", clean={"sql": f"(select content from read_text('{tmp_path}/private'))"})


def test_a_runaway_regex_is_stopped(converted):
    with pytest.raises(LimitExceeded, match="repeat"):
        converted(["a" * 60 + "!"], "string", clean={"regex": "(a|aa)+$"})


def test_a_python_function_comes_from_the_project(values, problem, converted, tmp_path):
    (tmp_path / "halving.py").write_text("def half(text):\n    return int(text) // 2\n")
    assert values(["8"], "integer", root=tmp_path, clean={"python": "halving:half"}) == [4]
    assert "ValueError" in problem(["x"], "integer", root=tmp_path, clean={"python": "halving:half"})
    with pytest.raises(CleanUpFailed, match=r"halving\.py"):
        converted(["8"], "integer", root=tmp_path, clean={"python": "halving:third"})


def test_booleans(values, problem):
    assert values(["Yes", "no", "✓", "FALSE", "nein", "-"], "boolean") == [True, False, True, False, False, None]
    assert "map" in problem(["maybe"], "boolean")
