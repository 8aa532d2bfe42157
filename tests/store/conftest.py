import shutil

import pytest

import tracelens
from tests.store.helpers import FINE, TOOLS, episode


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "tracelens.duckdb"
    task = {"model": "m", "task_id": "t", "ambiguity": "named", "tools": TOOLS}
    tracelens.ingest(
        [
            episode("lost", trial=0, success=False, **task),
            episode("won", trial=1, success=True, steps=[FINE], **task),
        ],
        path,
    )
    return path


@pytest.fixture
def db(original, tmp_path):
    """Two trials of one task, under the name that the command opens by default."""
    return shutil.copy(original, tmp_path / "tracelens.duckdb")
