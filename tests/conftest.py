import pytest

from support.site import Site


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in ("DAGSTER_HOME", "DRIFTKIT_PROJECT_DIR", "DRIFTKIT_TARGET"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def portal():
    with Site() as site:
        yield site


@pytest.fixture
def repo(tmp_path, portal):
    """A project whose source `acme` has one table of claims, which `portal` serves."""
    from support.repo import Repo, claims_page

    portal.routes["/claims"] = claims_page()
    return Repo(tmp_path / "repo", portal.origin).source()
