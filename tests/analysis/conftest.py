from functools import partial

import pytest

from tests.analysis.traces import database_of, scripted_database


@pytest.fixture
def store(tmp_path):
    """Make the database that the `cli` fixture finds by default."""
    return partial(database_of, tmp_path)


@pytest.fixture(scope="session")
def scripted(tmp_path_factory):
    return scripted_database(tmp_path_factory.mktemp("scripted"))
