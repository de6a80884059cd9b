import pytest

from support import crawling
from support.site import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other():
    with Site() as site:
        yield site


@pytest.fixture
def crawl(tmp_path, site):
    """Crawl one table of `site`. `scope` holds changes to a valid scope."""

    def run(navigate, scope=None, auth=None, **options):
        navigate = navigate if isinstance(navigate, dict) else {"start": navigate}
        source = {"auth": auth} if auth else None
        return crawling.crawl(tmp_path, crawling.scope(site.origin) | (scope or {}), navigate, source=source, **options)

    return run
