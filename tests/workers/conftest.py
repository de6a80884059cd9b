import pytest

from support.servers import postgresql, redis_server, s3  # noqa: F401


@pytest.fixture(scope="session")
def redis():
    for module in ("dagster_celery", "dagster_postgres", "redis"):
        pytest.importorskip(module, reason="the workers' libraries aren't installed (pip install '.[workers]')")
    with redis_server() as url:
        yield url
