import pyarrow as pa
import pytest

from driftkit.extract import convert
from driftkit.spec import table_from


@pytest.fixture(scope="session")
def converted():
    def converted(texts, type, locale=None, remembered=None, landed=None, root=None, **field):
        table = table_from({"fields": {"v": {"describe": "the value", "type": type, **field}}}, locale=locale)
        raw = pa.table(
            {
                "v": pa.array(texts, pa.list_(pa.string()) if field.get("many") else pa.string()),
                "_url": pa.array(["https://portal.example/a/b"] * len(texts), pa.string()),
                "_position": pa.array(range(len(texts)), pa.int32()),
            }
        )
        witness = (lambda name: pa.array(landed)) if landed else None
        return convert(raw, table, {"v": remembered} if remembered else {}, witness, root)

    return converted


@pytest.fixture(scope="session")
def values(converted):
    def values(*arguments, **options):
        result = converted(*arguments, **options)
        assert result.misfits.to_pylist() == []
        return result.rows["v"].to_pylist()

    return values


@pytest.fixture(scope="session")
def problem(converted):
    def problem(texts, *arguments, **options):
        """Why the last text, and only it, is a misfit."""
        result = converted(texts, *arguments, **options)
        [misfit] = result.misfits.to_pylist()
        assert (misfit["text"], misfit["_position"]) == (texts[-1], len(texts) - 1)
        assert result.rows["v"].to_pylist()[-1] is None
        return misfit["problem"]

    return problem
