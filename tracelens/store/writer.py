"""The one writer: loads batches of parts, each commit holding whole episodes and the record of
their reading.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import duckdb
import msgspec

from tracelens.store.batch import Batch
from tracelens.store.parts import Parts, episode_key, scan_sql

EPISODE_TABLES = ("episodes", "steps", "failures")
_BASE_MEMORY = 384 << 20


def insert_rows(connection: duckdb.DuckDBPyConnection, table: str, rows: Sequence[Any]) -> None:
    """Insert a few structs whose fields are the table's columns.

    One JSON parameter beats many Python ones.
    """
    if rows:
        empty = connection.table(table)
        shape = [dict(zip(empty.columns, map(str, empty.types), strict=True))]
        parameters = [msgspec.json.encode(rows).decode(), msgspec.json.encode(shape).decode()]
        connection.execute(
            f"INSERT INTO {table} SELECT unnest(r) FROM (SELECT unnest(from_json(?, ?)) AS r)", parameters
        )


def tune_for_loading(connection: duckdb.DuckDBPyConnection, cores: int) -> None:
    """Leave most cores to the workers.

    FSST is off because trying it costs a tenth of a load, and saves nothing.
    """
    connection.execute(f"SET threads = {min(4, 1 + cores // 4)}; SET disabled_compression_methods = 'fsst'")


def store_batches(connection: duckdb.DuckDBPyConnection, batches: Sequence[Batch]) -> int:
    """Store batches in one transaction, leaving out episodes that are stored already.

    Returns how many were new.
    """
    longest = max(batch.parts.longest_row for batch in batches)
    # Left alone, DuckDB keeps all that it writes in memory, up to most of the machine's.
    connection.execute(f"SET memory_limit = '{_BASE_MEMORY + 24 * longest}B'")
    connection.begin()
    renamings = _final_keys(connection, batches)
    as_they_are = [batch for batch, keys in zip(batches, renamings, strict=True) if _is_identity(keys, batch)]
    for table in EPISODE_TABLES:
        if files := _files(as_they_are, table):
            connection.execute(f"INSERT INTO {table} BY NAME FROM {scan_sql(table, files, longest)}")
    for batch, keys in zip(batches, renamings, strict=True):
        if keys and not _is_identity(keys, batch):
            _insert_renamed(connection, batch.parts, keys)
    if files := _files(batches, "toolsets"):
        connection.execute(
            f"INSERT INTO toolsets SELECT DISTINCT ON (toolset_key) toolset_key, tools "
            f"FROM {scan_sql('toolsets', files, longest)} ANTI JOIN toolsets USING (toolset_key)"
        )
    insert_rows(connection, "shards", [stretch for batch in batches for stretch in batch.stretches])
    insert_rows(connection, "rejects", [reject for batch in batches for reject in batch.rejects])
    connection.commit()
    return sum(map(len, renamings))


def _files(batches: Iterable[Batch], table: str) -> list[str]:
    return [batch.parts.files[table] for batch in batches if table in batch.parts.files]


def _is_identity(keys: dict[str, str], batch: Batch) -> bool:
    total = sum(len(stretch.digests) for stretch in batch.stretches)
    return len(keys) == total and list(keys) == list(keys.values())


def _final_keys(connection: duckdb.DuckDBPyConnection, batches: Sequence[Batch]) -> list[dict[str, str]]:
    """For each batch, the key in the database of each new episode, by its key in the parts.

    The nth copy of an episode in a file has the same key whatever the file is called and however it
    was split.
    So repeats within a file are kept, and a file that is read again, or a copy of it, adds nothing.
    """
    stretches = [stretch for batch in batches for stretch in batch.stretches]
    taken = _stored_keys(connection, (digest for stretch in stretches for digest in stretch.digests))
    earlier: Counter[tuple[str, str]] = Counter()
    if taken:
        rows = connection.execute(
            "SELECT source, digest, count(*) FROM (SELECT source, unnest(digests) AS digest FROM shards "
            "WHERE source IN (SELECT unnest(?))) "
            "WHERE digest IN (SELECT unnest(string_split(?, ' '))) GROUP BY ALL",
            [list({stretch.source for stretch in stretches}), " ".join(taken)],
        )
        earlier.update({(source, digest): count for source, digest, count in rows.fetchall()})
    wanted: list[dict[str, str]] = []
    for batch in batches:
        in_batch: Counter[str] = Counter()
        wanted.append({})
        for stretch in batch.stretches:
            for digest in stretch.digests:
                in_batch[digest] = number = in_batch.get(digest, 0) + 1
                earlier[stretch.source, digest] = occurrence = earlier.get((stretch.source, digest), 0) + 1
                wanted[-1][episode_key(digest, number)] = episode_key(digest, occurrence)
    if taken:
        taken |= _stored_keys(connection, (key for keys in wanted for key in keys.values() if "-" in key))
    for keys in wanted:
        for local, final in list(keys.items()):
            if final in taken:
                del keys[local]
            taken.add(final)
    return wanted


def _stored_keys(connection: duckdb.DuckDBPyConnection, keys: Iterable[str]) -> set[str]:
    query = "SELECT episode_key FROM episodes WHERE episode_key IN (SELECT unnest(string_split(?, ' ')))"
    return {key for (key,) in connection.execute(query, [" ".join(keys)]).fetchall()}


def _insert_renamed(connection: duckdb.DuckDBPyConnection, parts: Parts, keys: dict[str, str]) -> None:
    for table in EPISODE_TABLES:
        if table in parts.files:
            connection.execute(
                f"""INSERT INTO {table} BY NAME
                SELECT part.* REPLACE (
                    final AS episode_key, if(episode_id = local, final, episode_id) AS episode_id)
                FROM {scan_sql(table, [parts.files[table]], parts.longest_row)} AS part
                JOIN (SELECT unnest(string_split(?, ' ')) AS local, unnest(string_split(?, ' ')) AS final)
                ON episode_key = local""",
                [" ".join(keys), " ".join(keys.values())],
            )
