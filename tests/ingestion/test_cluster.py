"""A real Dask scheduler and two worker processes, all on 127.0.0.1, and the parts that they write."""

import socket
from contextlib import ExitStack

import duckdb
import pytest

import tracelens
from tests.ingestion.processes import Running, wait_until
from tests.store.helpers import assert_refused, episode, fingerprint, rows

distributed = pytest.importorskip("distributed")

# Even without a dashboard, each process serves health checks, by default on every interface.
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
JOINED = """SELECT category, episodes.model, count(*) FROM {episodes} AS episodes
    JOIN {failures} AS failures USING (episode_key) GROUP BY ALL ORDER BY ALL"""


class Cluster:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        self._file = folder / "scheduler.json"
        self._start("scheduler", "--port", 0)
        self.workers = [self.start_worker(), self.start_worker()]
        self.client = stack.enter_context(
            distributed.Client(scheduler_file=str(self._file), timeout=60, set_as_default=False)
        )

    def start_worker(self):
        return self._start("worker", "--nthreads", 1, "--no-nanny", "--local-directory", self._folder)

    def tasks_done(self):
        return self.client.run(lambda dask_worker: dask_worker.state.executed_count)

    def _start(self, role, *options):
        arguments = ("-m", f"distributed.cli.dask_{role}", *LOCAL, "--scheduler-file", self._file, *options)
        return self._stack.enter_context(Running(arguments, self._folder))


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"))


@pytest.fixture
def cluster(shared_cluster):
    workers = shared_cluster.workers
    workers[:] = [shared_cluster.start_worker() if worker.has_ended() else worker for worker in workers]
    wait_until(lambda: len(shared_cluster.client.nthreads()) == 2, "two workers have joined")
    return shared_cluster


def in_place(parts, query):
    tables = {table: f"'{parts}/{table}/*.parquet'" for table in ("episodes", "steps", "failures")}
    with duckdb.connect() as connection:
        return connection.execute(query.format(**tables)).fetchall()


def test_through_the_command(cli, cluster, load, db, tmp_path):
    before = cluster.tasks_done()
    done = cli("classify", load.path, "--scheduler", cluster.client.scheduler.address)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert sum(cluster.tasks_done().values()) > sum(before.values())
    assert fingerprint(db) == load.tables
    assert list(tmp_path.iterdir()) == [db]


def test_through_a_client_with_a_worker_killed_part_way(cluster, load, db, tmp_path):
    victim = cluster.workers[0]

    def kill_once(done, total):
        if done > 0.2 * total and not victim.has_ended():
            victim.process.kill()
            victim.process.wait()

    parts = tmp_path / "parts"
    tracelens.ingest(load.path, db, scheduler=cluster.client, parts=parts, progress=kill_once)
    assert victim.has_ended()
    assert fingerprint(db) == load.tables
    assert in_place(parts, "SELECT count(*) FROM {episodes}") == [(load.episodes,)]
    assert cluster.client.submit(abs, -1).result() == 1, "the caller's client stays open"


def test_a_scheduler_that_does_not_answer(cli, write_traces, db):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert_refused(cli("classify", write_traces([episode()]), "--scheduler", address), address)
    assert not db.exists()


def test_parts_give_the_answers_of_the_database(cli, load, db, tmp_path):
    assert cli("classify", load.path, "--parts", "parts").returncode == 1
    for query in (
        "SELECT episode_id, step_index, failed, result FROM {steps} WHERE episode_id LIKE 'e1_' ORDER BY ALL",
        "SELECT category, model, count(*) FROM {failures} GROUP BY ALL ORDER BY ALL",
        JOINED,
    ):
        stored = rows(db, query.format(episodes="episodes", steps="steps", failures="failures"))
        assert in_place(tmp_path / "parts", query) == stored


def test_parts_hold_each_episode_once_after_a_broken_run(write_traces, db, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    traces, parts = write_traces([episode("a"), episode("b")]), tmp_path / "parts"
    with pytest.raises(KeyboardInterrupt):
        tracelens.ingest(traces, db, parts=parts, progress=interrupt)
    tracelens.ingest(traces, db, parts=parts)
    assert in_place(parts, "SELECT episode_id FROM {episodes} ORDER BY ALL") == [("a",), ("b",)]
