"""Parts: the rows of a batch of episodes, as files that DuckDB loads in bulk.

They are JSON Lines, which msgspec writes and DuckDB reads faster than Arrow arrays can be built from
Python objects, with no heavy import. A cluster's workers turn them into Parquet.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from tracelens.diagnosis import Diagnosis
from tracelens.trace import Episode

DIGEST_LENGTH = 20
"""In hex digits: among a billion episodes, two share a digest about once in two million such databases."""


def _columns(**types: str) -> dict[str, str]:
    return {name: sql_type for sql_type, names in types.items() for name in names.split()}


COLUMNS: dict[str, dict[str, str]] = {
    "episodes": _columns(
        VARCHAR="episode_key episode_id model run env task_id ambiguity feedback outage cause cause_evidence source "
        "system prompt answer toolset_key",
        BIGINT="trial decisive_step step_count failure_count expected_count line",
        BOOLEAN="ambiguity_inferred success",
        DOUBLE="reward",
        JSON="expected settings metadata",
        **{"VARCHAR[]": "patterns warnings"},
    ),
    "steps": _columns(
        VARCHAR="episode_key episode_id tool_name user_message",
        BIGINT="step_index turn",
        BOOLEAN="failed ok",
        JSON="arguments result metadata",
    ),
    "failures": _columns(
        VARCHAR="episode_key episode_id model ambiguity tool_name category subtype evidence field message remedy "
        "prevention blame rule decided_by recovery",
        BIGINT="step_index caused_by repaired_at",
        BOOLEAN="ambiguity_inferred silent right_tool",
        DOUBLE="confidence",
        **{"INTEGER[]": "evidence_steps", "VARCHAR[]": "secondary"},
    ),
    "toolsets": _columns(VARCHAR="toolset_key", JSON="tools"),
}

_encoder = msgspec.json.Encoder()


class _StepRow(Struct, gc=False, omit_defaults=True):
    episode_key: str
    episode_id: str
    step_index: int
    tool_name: str
    arguments: Any
    result: Any
    failed: bool
    ok: bool | None = None
    turn: int | None = None
    user_message: str | None = None
    metadata: Any = None


class Parts(Struct):
    files: dict[str, str]
    """By table; a table with no rows has no file."""
    size: int
    longest_row: int
    """An upper bound, in bytes."""


def digest_of(data: bytes) -> str:
    return xxh3_128_hexdigest(data)[:DIGEST_LENGTH]


def episode_key(digest: str, occurrence: int) -> str:
    """Identical episodes of one file are told apart by their number."""
    return digest if occurrence == 1 else f"{digest}-{occurrence}"


def content_key(episode: Episode) -> str:
    """What identifies an episode to a correction: nothing that an option of `classify` can change."""
    calls = [(step.tool_name, step.arguments, step.result) for step in episode.steps]
    content = (episode.episode_id, episode.task_id, episode.trial, episode.prompt, calls)
    return digest_of(msgspec.json.encode(content, order="sorted"))


class PartWriter:
    """Collects rows, and writes them as one file per table."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Any]] = {table: [] for table in COLUMNS}
        self._occurrences: Counter[str] = Counter()
        self._toolsets: set[str] = set()
        self._longest = 0

    def add(self, episode: Episode, diagnosis: Diagnosis, source: str, line: int | None) -> str:
        """Add an episode under a key that is unique in this batch, and return its digest."""
        encoded = _encoder.encode(episode)
        digest = digest_of(encoded)
        self._longest = max(self._longest, len(encoded))
        self._occurrences[digest] += 1
        key = episode_key(digest, self._occurrences[digest])
        episode_id = episode.episode_id or key
        feedback = episode.settings.get("feedback") if episode.settings else None
        self.add_diagnosis(key, episode, diagnosis).update(
            model=episode.model,
            run=episode.run,
            env=episode.env,
            task_id=episode.task_id,
            trial=episode.trial,
            feedback=None if feedback is None else str(feedback),
            success=episode.success,
            reward=episode.reward,
            outage=episode.outage,
            step_count=len(episode.steps),
            expected_count=None if episode.expected is None else len(episode.expected),
            source=source,
            line=line,
            system=episode.system,
            prompt=episode.prompt,
            answer=episode.answer,
            expected=episode.expected,
            toolset_key=self._add_toolset(episode.tools) if episode.tools else None,
            settings=episode.settings,
            metadata=episode.metadata,
        )
        failed = {failure.step_index for failure in diagnosis.failures}
        self._rows["steps"] += [
            _StepRow(
                key,
                episode_id,
                at,
                s.tool_name,
                s.arguments,
                s.result,
                at in failed,
                s.ok,
                s.turn,
                s.user,
                s.metadata,
            )
            for at, s in enumerate(episode.steps)
        ]
        return digest

    def add_diagnosis(self, key: str, episode: Episode, diagnosis: Diagnosis) -> dict[str, Any]:
        """Add the failures, and return the episode's row, which so far holds only what the classifier says."""
        shared = {
            "episode_key": key,
            "episode_id": episode.episode_id or key,
            "model": episode.model,
            "ambiguity": diagnosis.ambiguity,
            "ambiguity_inferred": diagnosis.ambiguity_inferred,
        }
        for failure in diagnosis.failures:
            self._rows["failures"].append(msgspec.structs.asdict(failure) | shared)
        row: dict[str, Any] = shared | {
            "cause": diagnosis.cause,
            "cause_evidence": diagnosis.cause_evidence,
            "decisive_step": diagnosis.decisive_step,
            "patterns": diagnosis.patterns,
            "failure_count": len(diagnosis.failures),
            "warnings": diagnosis.warnings,
        }
        self._rows["episodes"].append(row)
        return row

    def write(self, directory: Path, name: str) -> Parts:
        files, size = {}, 0
        for table, rows in self._rows.items():
            if rows:
                files[table] = str(directory / f"{table}-{name}.jsonl")
                size += Path(files[table]).write_bytes(_encoded_lines(rows))
        return Parts(files, size, 2 * self._longest)

    def _add_toolset(self, tools: list[dict[str, Any]]) -> str:
        encoded = _encoder.encode(tools)
        key = digest_of(encoded)
        if key not in self._toolsets:
            self._toolsets.add(key)
            self._rows["toolsets"].append({"toolset_key": key, "tools": msgspec.Raw(encoded)})
        return key


def _encoded_lines(rows: list[Any]) -> bytes:
    try:
        return _encoder.encode_lines(rows)
    except UnicodeEncodeError:
        # Readers remove lone surrogates, but JSON or a repr inside a string can bring one into evidence.
        import json

        lines = (json.dumps(msgspec.to_builtins(row), ensure_ascii=False) + "\n" for row in rows)
        return "".join(lines).encode(errors="replace")


def scan_sql(table: str, files: list[str], longest_row: int) -> str:
    """A table expression that reads part files."""
    # DuckDB reads a path as a pattern.
    patterns = (
        "".join(f"[{character}]" if character in "*?[" else character for character in file) for file in files
    )
    paths = "[" + ", ".join("'" + pattern.replace("'", "''") + "'" for pattern in patterns) + "]"
    if files[0].endswith(".parquet"):
        return f"read_parquet({paths}, hive_partitioning = false)"
    columns = ", ".join(f"'{name}': '{sql_type}'" for name, sql_type in COLUMNS[table].items())
    largest = max(longest_row, 1 << 22)
    return f"read_ndjson({paths}, columns = {{{columns}}}, maximum_object_size = {largest}, hive_partitioning = false)"


def as_parquet(parts: Parts, directory: Path) -> Parts:
    """The same rows as `directory/TABLE/NAME.parquet`. A file appears whole or not at all."""
    import os

    import duckdb

    files = {}
    with duckdb.connect(config={"threads": 1}) as connection:
        for table, file in parts.files.items():
            target = directory / table / Path(file).with_suffix(".parquet").name
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_suffix(f".{os.getpid()}.draft")
            rows = connection.sql(f"FROM {scan_sql(table, [file], parts.longest_row)}")
            rows.write_parquet(str(draft), compression="zstd")
            files[table] = str(draft.replace(target))
    return Parts(files, parts.size, parts.longest_row)
