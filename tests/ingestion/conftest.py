import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

import tracelens
from tests.ingestion.processes import Running
from tests.store.helpers import FINE, FORBIDDEN, TOOLS, episode, fingerprint, lines

PADDING = "x" * 160_000


class Load(NamedTuple):
    path: Path
    db: Path
    """Written by one process, undisturbed."""
    tables: dict
    episodes = 900
    twins = 90
    bad_line = 701


def padded(number):
    """Every tenth episode is the same one, without an id."""
    if number % 10 == 0:
        return episode(padding=PADDING)
    steps = [FINE, FORBIDDEN, FINE, FORBIDDEN][: 1 + number % 4]
    return episode(f"e{number}", model=f"m{number % 3}", tools=TOOLS, steps=steps, padding=PADDING)


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """144 MB that take little judging: enough for workers and three commits. One line is bad."""
    folder = tmp_path_factory.mktemp("load")
    path, db = folder / "load.jsonl", folder / "reference.duckdb"
    with path.open("w") as file:
        for number in range(Load.episodes):
            file.write("not JSON\n" * (number + 1 == Load.bad_line) + lines(padded(number)))
    tracelens.ingest(path, db, workers=1)
    yield Load(path, db, fingerprint(db))
    path.unlink()


@pytest.fixture
def db(tmp_path):
    """Where the command puts its database by default."""
    return tmp_path / "tracelens.duckdb"


@pytest.fixture
def start(tmp_path):
    """Start Python with these arguments in `tmp_path`. Whatever is left of it ends with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Running(arguments, tmp_path, **options))


@pytest.fixture
def python(tmp_path):
    """Run a script to its end, and give what it printed."""

    def run(source, *arguments):
        (tmp_path / "script.py").write_text(source)
        command = [sys.executable, "script.py", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
