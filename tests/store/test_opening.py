"""A --db that cannot be used gets one line, and is left as it was."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest

import tracelens
from tests.store.helpers import assert_refused, column, episode, episode_ids, files_in


def run_sql(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)


def other_duckdb(path):
    run_sql(path, "CREATE TABLE episodes AS SELECT 'Pilot' AS title")


def other_duckdb_with_a_log(path):
    script = (
        f"import duckdb, os; c = duckdb.connect({str(path)!r}); c.sql('CREATE TABLE t (a INT)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE notes (text)")


def text(path):
    path.write_text("Notes that must survive.\n")


def folder(path):
    path.mkdir()


def damaged(path):
    other_duckdb(path)
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize("make", [other_duckdb, other_duckdb_with_a_log, sqlite, text, folder, damaged])
def test_a_file_that_is_not_ours(cli, write_traces, tmp_path, make):
    traces = write_traces([episode()])
    make(tmp_path / "theirs.db")
    before = files_in(tmp_path)
    assert_refused(cli("classify", traces, "--db", "theirs.db"), "theirs.db")
    with pytest.raises(tracelens.TracelensError, match=r"theirs\.db"):
        tracelens.Database(tmp_path / "theirs.db").sql("SELECT 1")
    assert files_in(tmp_path) == before


def test_a_database_of_a_newer_version(cli, write_traces, db, tmp_path):
    traces = write_traces([episode()])
    run_sql(db, "UPDATE tracelens_schema SET version = version + 1")
    before = files_in(tmp_path)
    assert_refused(cli("classify", traces), "newer", "upgrade")
    assert_refused(cli("sql", "SELECT 1"), "newer", "upgrade")
    assert files_in(tmp_path) == before


def test_a_locked_database(cli, write_traces, db, tmp_path):
    traces = write_traces([episode()])
    before = files_in(tmp_path)
    with duckdb.connect(db), ThreadPoolExecutor() as pool:
        for waiting in [pool.submit(cli, "classify", traces), pool.submit(cli, "sql", "SELECT 1")]:
            assert_refused(waiting.result(), "tracelens.duckdb", "locked")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("flags", [[], ["--write"]])
def test_a_query_creates_no_database(cli, tmp_path, flags):
    assert_refused(cli("sql", "SELECT 1", *flags), "does not exist", "classify")
    assert files_in(tmp_path) == {}


def test_a_database_that_cannot_be_created(cli, write_traces):
    traces = write_traces([episode()])
    assert_refused(cli("classify", traces, "--db", traces / "inside.duckdb"), "inside.duckdb")


def test_an_empty_file_becomes_a_database(tmp_path):
    (tmp_path / "made-by-mktemp").touch()
    tracelens.ingest([episode("a")], tmp_path / "made-by-mktemp")
    assert episode_ids(tmp_path / "made-by-mktemp") == ["a"]


def test_an_idle_database_object_locks_no_writer_out(cli, write_traces, db):
    database = tracelens.Database(db)
    assert database.sql("FROM episodes").height == 2
    assert cli("classify", write_traces([episode()])).returncode == 0
    assert database.sql("FROM episodes").height == 3


def test_writing_renews_old_views_and_keeps_the_users_own_tables(db):
    run_sql(
        db,
        """CREATE TABLE mine AS SELECT 7 AS n; CREATE OR REPLACE VIEW reliability AS SELECT 0 AS k;
        UPDATE tracelens_schema SET views_digest = 'older'""",
    )
    tracelens.ingest([episode()], db)
    assert column(db, "SELECT k FROM reliability") == [1, 2]
    assert column(db, "FROM mine") == [7]
