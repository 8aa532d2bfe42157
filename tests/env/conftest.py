import pytest

from tests.env.client import Client


@pytest.fixture
def client():
    """A bare world, whose user lives in a zone where the clocks go forward on March 8."""
    return Client()
