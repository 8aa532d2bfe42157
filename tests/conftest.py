import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The development corpus, which is kept outside the repository."""
    if not CORPUS.is_dir():
        pytest.skip("the development corpus (../shared/corpus) is not here")
    return CORPUS


@pytest.fixture
def cli(tmp_path):
    """Run the real command in `tmp_path`. No run may end in a traceback."""

    def run(*arguments, stdin=None):
        command = [sys.executable, "-m", "tracelens", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, encoding="utf-8")
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def write_traces(tmp_path):
    """Write dicts as a JSON Lines file in `tmp_path`."""

    def write(episodes, name="traces.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(episode) + "\n" for episode in episodes), encoding="utf-8")
        return path

    return write
