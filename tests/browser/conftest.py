"""Starting Chromium costs more than a page, so each module reads all of its pages in one run, and its tests look."""

import pytest

from driftkit.access import Clock
from support.crawling import crawl_all, listing, scope, write_project
from support.site import Site


class Results(dict):
    """The sink of each case, by name. Looking up one that failed raises its error."""

    def __getitem__(self, name):
        if isinstance(result := super().__getitem__(name), BaseException):
            raise result
        return result


@pytest.fixture(scope="module")
def site():
    with Site() as served:
        yield served


@pytest.fixture(scope="module")
def read_all(tmp_path_factory):
    """Crawl sources, given as their YAML, in one browser."""

    def read(sources, settings=None, environ=None):
        sources = {name: {"engine": "browser", **source} for name, source in sources.items()}
        project = write_project(tmp_path_factory.mktemp("project"), sources, settings)
        return Results(zip(project.tables, crawl_all(project, clock=Clock(), environ=environ), strict=True))

    return read


@pytest.fixture(scope="module")
def read_pages(site, read_all):
    """Serve `{name: page}` or `{name: (page, navigate, rows)}` at /name, and crawl each as a table of one source."""

    def read(cases, origins=(), source=None, **scope_keys):
        tables = {}
        for name, case in cases.items():
            site.routes[f"/{name}"], navigate, *rows = case if isinstance(case, tuple) else (case, {})
            tables[name] = listing({"start": f"/{name}", **navigate}, *rows)
        declared = {"scope": scope(site.origin, *origins, concurrency=8, **scope_keys), **(source or {})}
        results = read_all({"s": {**declared, "tables": tables}})
        return Results({name.removeprefix("s."): result for name, result in results.items()})

    return read
