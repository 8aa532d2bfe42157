"""What has been read of each input, so that a second run does only what is left."""

from collections import defaultdict
from collections.abc import Sequence

import duckdb
import msgspec
from msgspec import Struct

from tracelens.store.batch import Rejected
from tracelens.store.keys import DIGEST_LENGTH
from tracelens.store.writer import delete_episodes, insert_rows

_AMONG = "source IN (SELECT unnest(from_json(?, '[\"VARCHAR\"]')))"


class Reading(Struct):
    """A row of `sources`."""

    source: str
    size: int | None
    modified_ns: int | None
    checksum: str | None
    options: str
    complete: bool = False


class Range(Struct):
    start: int
    end: int
    next_line: int
    checksum: str | None


class Restart(Struct):
    """Where the reading of an input starts."""

    reading: Reading
    start: int = 0
    first_line: int = 1
    replaces: bool = False
    """The episodes of the last reading are about to be read in another form."""


def last_readings(connection: duckdb.DuckDBPyConnection) -> dict[str, tuple[Reading, list[Range]]]:
    ranges = defaultdict(list)
    query = "SELECT source, start_byte, end_byte, next_line, checksum FROM shards ORDER BY start_byte"
    for source, *fields in connection.execute(query).fetchall():
        ranges[source].append(Range(*fields))
    return {row[0]: (Reading(*row), ranges[row[0]]) for row in connection.execute("FROM sources").fetchall()}


def begin_readings(
    connection: duckdb.DuckDBPyConnection, restarts: Sequence[Restart], known: set[str]
) -> None:
    """Forget what lies beyond each starting point. `known` are the inputs that were read before."""
    connection.begin()
    if replaced := [restart.reading.source for restart in restarts if restart.replaces]:
        connection.execute(
            f"""INSERT INTO superseded SELECT source, episode_key FROM episodes
            SEMI JOIN (SELECT source AS file, unnest(digests) AS digest FROM shards WHERE {_AMONG})
            ON source = file AND episode_key[:{DIGEST_LENGTH}] = digest""",
            [_names(replaced)],
        )
    again = [restart for restart in restarts if restart.reading.source in known]
    if whole := [restart.reading.source for restart in again if not restart.start]:
        for table in ("shards", "rejects"):
            connection.execute(f"DELETE FROM {table} WHERE {_AMONG}", [_names(whole)])
    for restart in again:
        if restart.start:
            source = restart.reading.source
            connection.execute(
                "DELETE FROM shards WHERE source = ? AND start_byte >= ?", [source, restart.start]
            )
            connection.execute(
                "DELETE FROM rejects WHERE source = ? AND line >= ?", [source, restart.first_line]
            )
    if again:
        connection.execute(
            f"DELETE FROM sources WHERE {_AMONG}", [_names([restart.reading.source for restart in again])]
        )
    insert_rows(connection, "sources", [restart.reading for restart in restarts])
    connection.commit()


def end_readings(connection: duckdb.DuckDBPyConnection, sources: Sequence[str]) -> None:
    """Only now that their successors are stored do superseded episodes go."""
    connection.begin()
    query = f"SELECT episode_key FROM superseded WHERE {_AMONG}"
    delete_episodes(connection, [key for (key,) in connection.execute(query, [_names(sources)]).fetchall()])
    connection.execute(
        f"UPDATE sources SET complete = true WHERE NOT complete AND {_AMONG}", [_names(sources)]
    )
    connection.commit()


def contents(connection: duckdb.DuckDBPyConnection, sources: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each input with its numbers of episodes and of steps."""
    query = f"""SELECT source, sum(len(digests)), sum(step_count) FROM shards
        WHERE {_AMONG} GROUP BY ALL ORDER BY ALL"""
    return connection.execute(query, [_names(sources)]).fetchall()


def rejects(
    connection: duckdb.DuckDBPyConnection, sources: Sequence[str], most: int
) -> tuple[list[Rejected], int]:
    """The first rejects of these inputs, and how many there are."""
    query = f"SELECT *, count(*) OVER () FROM rejects WHERE {_AMONG} ORDER BY source, line LIMIT {most}"
    rows = connection.execute(query, [_names(sources)]).fetchall()
    return [Rejected(*row[:-1]) for row in rows], rows[0][-1] if rows else 0


def _names(sources: Sequence[str]) -> str:
    return msgspec.json.encode(sources).decode()
