"""The tables are the same however the work is shared out, and from wherever it is started."""

import nbclient
import nbformat
import psutil
import pytest

import tracelens
from tests.store.helpers import fingerprint

UNGUARDED = """
import multiprocessing, sys
import tracelens

print("started")
multiprocessing.set_start_method("spawn")
print(tracelens.ingest(sys.argv[1], workers=2).added)
"""


def own_workers():
    children = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return {child.pid for child in children if "LokyProcess" in " ".join(child.cmdline())}


@pytest.mark.parametrize("workers", [2, 3])
def test_any_number_of_workers_gives_the_tables_of_one(load, db, workers):
    seen = set()
    result = tracelens.ingest(load.path, db, workers=workers, progress=lambda *_: seen.update(own_workers()))
    assert (len(seen), own_workers()) == (workers, set())
    assert (result.added, result.rejected) == (load.episodes, 1)
    assert fingerprint(db) == load.tables


def test_a_script_with_no_main_guard_under_spawn(python, load, db):
    assert python(UNGUARDED, load.path).split() == ["started", str(load.episodes)]
    assert fingerprint(db) == load.tables


def test_a_notebook(load, db, tmp_path):
    source = f"import tracelens\ntracelens.ingest({str(load.path)!r}, workers=2).added"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120, kernel_name="python3")
    [output] = notebook.cells[0].outputs
    assert output.data["text/plain"] == str(load.episodes)
    assert fingerprint(db) == load.tables
