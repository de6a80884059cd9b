import pyarrow as pa
import pytest

from driftkit.extract import keys


@pytest.mark.parametrize("large", [0, 100])
def test_repeats_are_counted_alike_with_and_without_hashing(monkeypatch, large):
    monkeypatch.setattr(keys, "LARGE_ROWS", large)
    rows = pa.table({'a "b': ["x", "x", "y", None, None, "x"], "n": [1, 2, 1, 1, 1, 1], "own": range(6)})
    assert [keys.count_repeats(rows, key) for key in (['a "b'], ['a "b', "n"], ["own"], [])] == [3, 2, 0, 0]
