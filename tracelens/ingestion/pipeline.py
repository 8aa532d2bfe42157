"""`ingest`: read, classify and store."""

import os
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb

from tracelens.errors import InputError
from tracelens.ingestion import executors
from tracelens.ingestion.corrections import stored_corrections
from tracelens.ingestion.executors import Task
from tracelens.ingestion.resuming import describe_options, restart_for
from tracelens.ingestion.worker import Job, prepare
from tracelens.readers import ReadOptions, Shard, Skipped, Source, find_sources, read_tools, shards
from tracelens.store import ledger
from tracelens.store.batch import Batch, Rejected
from tracelens.store.connection import StrPath, connect, scratch_directory
from tracelens.store.keys import digest_of
from tracelens.store.overview import Counts, count_groups
from tracelens.store.writer import store_batches, tune_for_loading
from tracelens.taxonomy import load_taxonomy

SHARD_BYTES = 4 << 20
_COMMIT_BYTES = 64 << 20
# Below this many tasks, starting workers costs more than it saves.
_FEWEST_PARALLEL_TASKS = 4
# Opening a file costs about as much as reading this many bytes.
_FILE_BYTES = 8 << 10
_MOST_LISTED = 1000


@dataclass(frozen=True)
class IngestResult:
    database: Path
    episodes: int
    """In the inputs, whether or not they were stored before."""
    added: int
    """Of those, the ones that this run stored."""
    steps: int
    rejected: int
    """Records that could not be read. All are in the `rejects` table."""
    rejects: list[Rejected]
    """The first thousand of them."""
    skipped: list[Skipped]
    """Files in folders that hold no traces."""
    warnings: list[str]
    counts: list[Counts] = field(repr=False)
    """Of the whole database, by model and level."""


def ingest(
    inputs: Any,
    db: StrPath = "tracelens.duckdb",
    *,
    tools: StrPath | list[dict[str, Any]] | None = None,
    model: str | None = None,
    run: str | None = None,
    ambiguity: str | None = None,
    model_key: str | None = None,
    run_key: str | None = None,
    ambiguity_key: str | None = None,
    input_format: str | None = None,
    taxonomy: StrPath | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    parts: StrPath | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> IngestResult:
    """Classify traces and store them. Episodes that the database already holds add nothing.

    Args:
        inputs: A file, folder or glob, "-" for standard input, a list of those, an iterable of dicts,
            or a Polars frame.
        db: The DuckDB file, which is created if need be.
        tools: Tool schemas, or a file of them, for episodes that have none.
        model, run, ambiguity: Values for episodes that have none.
        model_key, run_key, ambiguity_key: The dotted metadata key that holds each.
        input_format: Overrules detection.
        taxonomy: A folder of further cues, subtypes and weights.
        workers: How many processes judge; by default one per core.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to judge on a cluster.
        parts: A folder in which to write and keep the rows as Parquet. A cluster's workers must share it.
        progress: Called with the bytes done and the bytes in all, where that is known.
    """
    if workers is not None and workers < 1:
        raise InputError("workers must be at least 1")
    listed_tools = read_tools(tools) if isinstance(tools, str | os.PathLike) else tools
    options = ReadOptions(
        input_format, model, run, ambiguity, listed_tools, model_key, ambiguity_key, run_key
    )
    directory, digest = _checked_taxonomy(taxonomy)
    sources, skipped = find_sources(inputs, options)
    names = [source.name for source in sources]
    with ExitStack() as stack:
        client = (
            stack.enter_context(executors.cluster_client(scheduler))
            if isinstance(scheduler, str)
            else scheduler
        )
        # DuckDB needs no interpreter lock to create a database, so the taxonomy loads meanwhile.
        stack.enter_context(ThreadPoolExecutor(1)).submit(prepare, directory, digest)
        connection = stack.enter_context(connect(db, write=True))
        kept = Path(parts).expanduser().absolute() if parts else None
        scratch = stack.enter_context(scratch_directory(kept / "parts" if kept else Path(db)))
        job = Job(
            options,
            directory,
            digest,
            stored_corrections(connection),
            str(scratch),
            bool(client or kept),
        )
        tune_for_loading(connection, executors.usable_cores())
        starts = _begin(connection, sources, describe_options(options, digest))
        batches = stack.enter_context(closing(_judged(job, _tasks(starts), workers, client)))
        reported = _reporting(batches, progress, _bytes_to_read(starts)) if progress else batches
        added, warnings = _store(connection, reported, kept)
        ledger.end_readings(connection, names)
        contents = ledger.contents(connection, names)
        rejects, rejected = ledger.rejects(connection, names, _MOST_LISTED)
        counts = count_groups(connection)
    warnings += [
        f"{source}: its episodes have no tool calls; if they should, try --input-format"
        for source, episodes, steps in contents
        if episodes and not steps
    ]
    episodes, steps = sum(row[1] for row in contents), sum(row[2] for row in contents)
    return IngestResult(Path(db), episodes, added, steps, rejected, rejects, skipped, warnings, counts)


def _checked_taxonomy(directory: StrPath | None) -> tuple[str | None, str | None]:
    if directory is None:
        return None, None
    load_taxonomy(directory)
    directory = Path(directory).expanduser().absolute()
    files = sorted(file for file in directory.iterdir() if file.suffix in (".toml", ".tsv"))
    return str(directory), digest_of(b"".join(file.read_bytes() for file in files))


def _begin(
    connection: duckdb.DuckDBPyConnection, sources: list[Source], options: dict[str, Any]
) -> list[tuple[Source, ledger.Restart]]:
    last = ledger.last_readings(connection)
    try:
        restarts = [(source, restart_for(source, options, last.get(source.name))) for source in sources]
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None
    starts = [(source, restart) for source, restart in restarts if restart]
    ledger.begin_readings(connection, [restart for _, restart in starts], set(last))
    return starts


def _tasks(starts: Iterable[tuple[Source, ledger.Restart]]) -> Iterator[Task]:
    """Large files in ranges, and small ones several to a task."""
    run = uuid.uuid4().hex[:8]
    group: list[Shard] = []
    size = count = 0
    for source, restart in starts:
        for shard in shards(
            source, start=restart.start, first_line=restart.first_line, shard_bytes=SHARD_BYTES
        ):
            group.append(shard)
            size += shard.end - shard.start + _FILE_BYTES + len(shard.pieces or ()) * 64
            if size >= SHARD_BYTES:
                yield f"{run}-{count:06}", group
                group, size, count = [], 0, count + 1
    if group:
        yield f"{run}-{count:06}", group


def _judged(
    job: Job, tasks: Iterator[Task], workers: int | None, client: Any
) -> Generator[Batch, None, None]:
    first = list(islice(tasks, _FEWEST_PARALLEL_TASKS))
    few, tasks = len(first) < _FEWEST_PARALLEL_TASKS, chain(first, tasks)
    workers = workers or executors.usable_cores()
    if client:
        yield from executors.on_cluster(job, tasks, client)
    elif few or workers == 1:
        yield from executors.in_this_process(job, tasks)
    else:
        yield from executors.in_workers(job, tasks, workers)


def _bytes_to_read(starts: list[tuple[Source, ledger.Restart]]) -> int | None:
    if all(source.resumable for source, _ in starts):
        return sum((source.size or 0) - restart.start for source, restart in starts)
    return None


def _reporting(
    batches: Iterator[Batch], progress: Callable[[int, int | None], None], total: int | None
) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        done += sum(stretch.end_byte - stretch.start_byte for stretch in batch.stretches)
        progress(done, total)
        yield batch


def _store(
    connection: duckdb.DuckDBPyConnection, batches: Iterator[Batch], keep_in: Path | None
) -> tuple[int, list[str]]:
    added = 0
    warnings: dict[str, None] = {}
    for group in _commits(batches):
        added += store_batches(connection, group, keep_in)
        for batch in group:
            if len(warnings) < _MOST_LISTED:
                warnings.update(dict.fromkeys(batch.warnings))
            for file in batch.parts.files.values():
                Path(file).unlink(missing_ok=True)
    return added, list(warnings)


def _commits(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    group: list[Batch] = []
    for batch in batches:
        group.append(batch)
        if sum(member.parts.size + 200 * len(member.rejects) for member in group) >= _COMMIT_BYTES:
            yield group
            group = []
    if group:
        yield group
