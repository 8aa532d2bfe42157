"""The shard function. The main process, local workers and a cluster's workers all run this one."""

import gc
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from tracelens.classify import Correction, crash_report, diagnose
from tracelens.diagnosis import Diagnosis
from tracelens.errors import DatabaseError
from tracelens.readers import Notice, ReadOptions, Record, Shard, read_shard
from tracelens.store.batch import Batch, Rejected, Stretch
from tracelens.store.keys import content_key
from tracelens.store.parts import as_parquet
from tracelens.store.rows import PartWriter
from tracelens.taxonomy import Taxonomy, load_taxonomy
from tracelens.trace import Episode

Corrections = Mapping[str, Mapping[int, Correction]]
"""By the content key of the episode, then by step."""


class Job(Struct):
    """What all the shards of a run have in common."""

    options: ReadOptions
    taxonomy_directory: str | None
    taxonomy_digest: str | None
    corrections: Corrections
    parts_directory: str
    parquet: bool


def judge_shards(job: Job, name: str, shards: list[Shard]) -> Batch:
    # A batch builds a great many containers and next to no cycles, so the collector would only waste time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _judge_shards(job, name, shards)
    finally:
        if was_collecting:
            gc.enable()


def _judge_shards(job: Job, name: str, shards: list[Shard]) -> Batch:
    taxonomy = _taxonomy(job.taxonomy_directory, job.taxonomy_digest)
    writer = PartWriter()
    stretches, rejects = [], []
    warnings: dict[str, None] = {}
    for shard in shards:
        source = shard.source_name
        stretch = Stretch(
            source, shard.start, shard.end, shard.first_line + shard.lines, shard.checksum, 0, []
        )
        for item in read_shard(shard, job.options):
            if isinstance(item, Record):
                diagnosis = judge(item.episode, taxonomy, job.corrections)
                stretch.digests.append(writer.add(item.episode, diagnosis, source, item.line))
                stretch.step_count += len(item.episode.steps)
                for warning in diagnosis.warnings:
                    warnings[f"{source}: {warning}"] = None
            elif isinstance(item, Notice):
                warnings[f"{source}: {item.message}"] = None
            else:
                rejects.append(Rejected(source, item.line, item.cause, item.excerpt))
        stretches.append(stretch)
    directory = Path(job.parts_directory)
    try:
        if job.parquet:
            import tempfile

            with tempfile.TemporaryDirectory() as scratch:
                parts = as_parquet(writer.write(Path(scratch), name), directory)
        else:
            parts = writer.write(directory, name)
    except OSError as error:
        raise DatabaseError(
            f"cannot write to {directory}: {error.strerror}; what was stored before is intact"
        ) from None
    return Batch(parts, stretches, rejects, list(warnings))


def judge(episode: Episode, taxonomy: Taxonomy, corrections: Corrections) -> Diagnosis:
    """The diagnosis, or a record of why there is none: one odd episode must not stop a run."""
    try:
        return diagnose(episode, taxonomy, corrections.get(content_key(episode)) if corrections else None)
    except Exception as error:
        warning = crash_report("the classifier", error)
        return Diagnosis(failures=[], ambiguity=episode.ambiguity, warnings=(warning,))


def prepare(directory: str | None, digest: str | None) -> None:
    """Load now what judging would load on first use."""
    taxonomy = _taxonomy(directory, digest)
    _ = taxonomy.weights, taxonomy.cue_index, taxonomy.concepts


@lru_cache(maxsize=4)
def _taxonomy(directory: str | None, digest: str | None) -> Taxonomy:
    """`digest` is part of the key, as workers and notebooks outlive edits to the folder."""
    return load_taxonomy(directory)
