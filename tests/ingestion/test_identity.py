"""Which episodes are the same one, and what reading a file again does."""

import gzip
import json
import shutil

import polars as pl
import pytest

import tracelens
from tests.store.helpers import (
    FINE,
    FORBIDDEN,
    TOOLS,
    assert_whole,
    column,
    episode,
    episode_ids,
    fingerprint,
    lines,
    rows,
)

A, B, C = episode("a"), episode("b"), episode("c")
ENCODINGS = {
    "lines": lambda *records: lines(*records).encode(),
    "array": lambda *records: json.dumps(records, indent=1).encode(),
    "gzip": lambda *records: gzip.compress(lines(*records).encode()),
}


@pytest.fixture
def ingest(db):
    """Gives the numbers of episodes read and added, and checks that the tables agree with each other."""

    def run(inputs, **options):
        result = tracelens.ingest(inputs, db, **options)
        assert_whole(db)
        return result.episodes, result.added

    return run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "traces"


@pytest.fixture(params=ENCODINGS)
def save(request, path):
    def write(*records):
        path.write_bytes(ENCODINGS[request.param](*records))
        return path

    return write


def append(path, text):
    with path.open("a") as file:
        file.write(text)
    return path


def models(db):
    return column(db, "SELECT model FROM episodes ORDER BY ALL")


def test_the_same_file_again_or_a_copy_adds_nothing(ingest, save, path, db, tmp_path):
    assert ingest(save(A, B, B)) == (3, 3)
    before = fingerprint(db)
    assert ingest(path) == (3, 0)
    path.touch()
    assert ingest(path) == (3, 0)
    assert ingest(shutil.copy(path, tmp_path / "copy")) == (3, 0)
    assert fingerprint(db) == before


def test_a_file_and_its_copy_in_one_run(ingest, write_traces, db):
    first, copy = write_traces([A, B, B], "1.jsonl"), write_traces([A, B, B], "2.jsonl")
    assert ingest([copy, first, first]) == (6, 3)
    assert column(db, "SELECT DISTINCT source FROM episodes") == [str(first)]


def test_standard_input_twice(cli, db):
    assert "3 new" in cli("classify", "-", stdin=lines(A, B, B)).stdout
    assert "1 new, 3 already stored" in cli("classify", "-", stdin=lines(A, B, B, C)).stdout
    assert episode_ids(db) == ["a", "b", "b", "c"]


def test_dicts_and_frames_are_the_same_episodes_as_lines(ingest, write_traces):
    records = [episode(name, steps=[FORBIDDEN]) for name in "ab"]
    assert ingest(write_traces(records)) == (2, 2)
    assert ingest(iter(records)) == (2, 0)
    assert ingest(pl.DataFrame(records)) == (2, 0)


def test_different_episodes_that_share_an_id_are_both_kept(ingest, db):
    assert ingest([episode("same"), episode("same", steps=[FINE])]) == (2, 2)
    assert ingest([episode("same", trial=1)]) == (1, 1)
    assert episode_ids(db) == ["same"] * 3


def test_identical_lines_across_shards_and_commits_are_all_kept(load):
    assert_whole(load.db)
    assert rows(load.db, "SELECT count(*), count(DISTINCT episode_id) FROM episodes WHERE model IS NULL") == [
        (load.twins, load.twins)
    ]
    expected = [line for line in range(1, load.episodes + 2) if line != load.bad_line]
    assert column(load.db, "SELECT line FROM episodes ORDER BY line") == expected
    assert column(load.db, "SELECT line FROM rejects") == [load.bad_line]


def test_a_copy_that_is_cut_into_other_shards_adds_nothing(load, db):
    shutil.copy(load.db, db)
    with load.path.open("rb") as stream:
        stream.readline()
        stream.readline()
        result = tracelens.ingest(stream, db, workers=1)
    assert (result.episodes, result.added) == (load.episodes - 2, 0)


def test_made_ids_are_unique_and_depend_on_neither_name_nor_place(write_traces, tmp_path):
    first, second = episode(prompt="first"), episode(prompt="second")
    tracelens.ingest(write_traces([first, first, second], "x.jsonl"), tmp_path / "x.duckdb")
    tracelens.ingest(write_traces([second, first, first], "y.jsonl"), tmp_path / "y.duckdb")
    query = "SELECT episode_id, prompt FROM episodes JOIN failures USING (episode_id) ORDER BY ALL"
    made = rows(tmp_path / "x.duckdb", query)
    assert len(dict(made)) == 3
    assert made == rows(tmp_path / "y.duckdb", query)


def test_added_episodes_are_stored_even_if_they_repeat_earlier_ones(ingest, save, db):
    ingest(save(A, B))
    assert ingest(save(A, B, A, C)) == (4, 2)
    assert episode_ids(db) == ["a", "a", "b", "c"]


def test_only_appended_lines_are_read(ingest, path, db):
    ingest(append(path, lines(A, B)))
    reports = []
    assert ingest(path, progress=lambda *report: reports.append(report)) == (2, 0)
    assert reports == []
    assert ingest(append(path, lines(A)), progress=lambda *report: reports.append(report)) == (3, 1)
    assert reports == [(len(lines(A)), len(lines(A)))]
    assert rows(db, "SELECT line, episode_id FROM episodes ORDER BY line") == [(1, "a"), (2, "b"), (3, "a")]


def test_a_line_that_was_cut_off_and_then_completed(ingest, path, db):
    text = lines(A, B, C)
    cut = len(lines(A)) + 30
    assert ingest(append(path, text[:cut])) == (1, 1)
    assert column(db, "SELECT line FROM rejects") == [2]
    assert ingest(append(path, text[cut:])) == (3, 2)
    assert rows(db, "FROM rejects") == []
    assert rows(db, "SELECT line, episode_id FROM episodes ORDER BY line") == [(1, "a"), (2, "b"), (3, "c")]


def test_a_last_line_whose_line_break_comes_later_is_stored_once(ingest, path, db):
    assert ingest(append(path, lines(A, A).rstrip())) == (2, 2)
    assert ingest(append(path, "\n" + lines(A))) == (3, 1)
    assert episode_ids(db) == ["a"] * 3


def test_an_edit_that_keeps_the_size_is_noticed(ingest, save, db):
    ingest(save(A, B))
    assert ingest(save(A, C)) == (2, 1)
    assert episode_ids(db) == ["a", "b", "c"]


def test_a_file_that_the_next_run_overwrites_loses_no_episode(ingest, save, db):
    ingest(save(A, B))
    assert ingest(save(C)) == (1, 1)
    assert ingest(save(episode("d"), episode("e")), tools=TOOLS) == (2, 2)
    assert episode_ids(db) == ["a", "b", "c", "d", "e"]


def test_an_overwritten_file_without_a_line_break_loses_no_episode(ingest, path, db):
    path.write_text(json.dumps(A))
    ingest(path)
    path.write_text(json.dumps(B))
    ingest(path, tools=TOOLS)
    assert episode_ids(db) == ["a", "b"]


def test_a_log_that_grew_replaces_its_shorter_episodes(ingest, path, db):
    ingest(append(path, lines(FINE | {"episode_id": "a"}, FINE | {"episode_id": "b"})))
    ingest(append(path, lines(FORBIDDEN | {"episode_id": "b"}, FINE | {"episode_id": "c"})))
    assert rows(db, "SELECT episode_id, step_count, failure_count FROM episodes ORDER BY ALL") == [
        ("a", 1, 0),
        ("b", 2, 1),
        ("c", 1, 0),
    ]


def test_an_option_that_was_forgotten_replaces_the_episodes(ingest, save, db):
    path = save(A, B, B)
    ingest(path)
    ingest(path, model="m")
    assert models(db) == ["m"] * 3
    ingest(path, model="m", tools=TOOLS)
    assert rows(db, "SELECT count(*), count(toolset_key) FROM episodes") == [(3, 3)]
    assert ingest(path, model="m", tools=TOOLS) == (3, 0)


def test_another_name_for_the_model_makes_other_episodes(ingest, save, db):
    path = save(A)
    assert [ingest(path, model=name) for name in ("x", "y", "x")] == [(1, 1), (1, 1), (1, 0)]
    assert models(db) == ["x", "y"]


def test_an_option_that_changes_no_episode_doubles_none(ingest, save, db):
    path = save(episode("a", model="own"))
    for name in (None, "x", "y"):
        ingest(path, model=name)
    assert models(db) == ["own"]


@pytest.mark.parametrize("touched", [False, True], ids=["untouched", "touched"])
def test_leaving_an_option_out_undoes_nothing(ingest, save, db, touched):
    path = save(A)
    ingest(path, model="x")
    if touched:
        path.touch()
    assert ingest(path) == (1, 0)
    assert models(db) == ["x"]
    ingest(path, model="y")
    assert models(db) == ["x", "y"]
