"""Time `summary` and `report` on the samples, and on a database multiplied to 500,000 episodes.

python tests/benchmarks/answers.py [TRACES...]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tracelens
from tracelens.store.connection import connect

EPISODES = 500_000
# A task of the copies holds one trial at each level, which makes as many tasks as a large RL run has.
NEW_TASK = "concat_ws('/', task_id, copy, model, trial, feedback)"
SAMPLES = Path(__file__).parents[2] / "sample_traces"


def multiply(path):
    """Add copies of every episode, each copy on tasks of its own."""
    with connect(path, write=True) as connection:
        [(episodes,)] = connection.execute("SELECT count(*) FROM episodes").fetchall()
        for table in ("episodes", "steps", "failures"):
            task = f", {NEW_TASK} AS task_id" if table == "episodes" else ""
            connection.execute(f"""
                INSERT INTO {table}
                SELECT {table}.* REPLACE (md5(episode_key || copy) AS episode_key {task})
                FROM {table}, range(1, {-(-EPISODES // episodes)}) AS copies(copy)
            """)


def seconds(*arguments):
    """The best of three runs of the whole process."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "tracelens", *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def measure(path):
    sizes = tracelens.Database(path).sql("""
        SELECT count(*), count(DISTINCT (env, task_id)), sum(step_count)::BIGINT, sum(failure_count)::BIGINT
        FROM episodes
    """)
    summary = seconds("summary", "--db", path)
    report = seconds("report", "--db", path, "-o", path.with_suffix(".html"))
    print("{:,} episodes, {:,} tasks, {:,} steps, {:,} failures".format(*sizes.row(0)), end=": ")
    print(f"summary {summary:.2f} s, report {report:.2f} s")
    return report


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "answers.duckdb"
        tracelens.ingest(sys.argv[1:] or [SAMPLES], db=database)
        small = measure(database)
        multiply(database)
        print(f"The report takes {measure(database) / small:.2f} times as long.")
