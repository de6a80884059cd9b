import pytest

from support.servers import bucket, database, postgresql, s3  # noqa: F401
from support.warehouse import Warehouse, claims


@pytest.fixture(params=["embedded", "servers"])
def closed(request, tmp_path):
    """A warehouse that isn't open yet: SQLite and a folder, then PostgreSQL and S3."""
    if request.param == "embedded":
        return Warehouse(tmp_path)
    return Warehouse(tmp_path, request.getfixturevalue("database"), request.getfixturevalue("bucket"))


@pytest.fixture
def house(closed):
    with closed.open(closed.project(claims())) as closed.store:
        yield closed


@pytest.fixture
def local(tmp_path):
    """An open warehouse on the local disk."""
    house = Warehouse(tmp_path)
    with house.open() as house.store:
        yield house
