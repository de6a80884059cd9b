import pyarrow as pa
import pytest

from driftkit import spill


@pytest.mark.parametrize("limit", [100, spill.SPILL_BYTES])
def test_a_spilled_table_has_its_rows_also_once_let_go_and_leaves_no_file(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(spill, "SPILL_BYTES", limit)
    monkeypatch.setattr(spill, "PIECE_ROWS", 7)
    rows = pa.table({"n": range(50), "codes": [[str(n)] * (n % 3) or None for n in range(50)]})
    table = spill.spilled((rows[span] for span in spill.spans(50)), tmp_path / "new")
    spill.tidy()
    assert table.equals(rows)
    assert not list(tmp_path.glob("new/*"))


def test_a_large_table_takes_none_of_arrows_memory(tmp_path):
    before = pa.total_allocated_bytes()
    table = spill.spilled((pa.table({"n": pa.repeat(n, 1_000_000)}) for n in range(5)), tmp_path)
    assert table.nbytes >= 40_000_000
    assert pa.total_allocated_bytes() - before < 1_000_000
