from datetime import UTC, datetime

import pytest

from driftkit.document import Page, parse


@pytest.fixture
def load():
    def load(body, content_type="text/html", **options):
        body = body.encode() if isinstance(body, str) else body
        return parse(
            Page("https://portal.example/a/b", body, content_type, datetime(2026, 1, 1, tzinfo=UTC)), **options
        )

    return load
