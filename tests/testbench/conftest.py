import pytest

from driftkit_testbench import Bench


@pytest.fixture
def bench():
    with Bench(seed=3) as running:
        yield running
