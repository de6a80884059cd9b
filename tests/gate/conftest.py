from datetime import UTC, datetime

import pytest

from driftkit.document import Page, parse


@pytest.fixture
def page():
    def parsed(body, url="http://portal.test/claims", content_type="text/html; charset=utf-8", status=200):
        fetched_at = datetime(2026, 1, 1, tzinfo=UTC)
        return parse(Page(url=url, body=body.encode(), content_type=content_type, fetched_at=fetched_at, status=status))

    return parsed
