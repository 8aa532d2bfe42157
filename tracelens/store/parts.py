"""Parts: the rows of a batch of episodes, as files that DuckDB loads in bulk.

They are JSON Lines, which msgspec writes and DuckDB reads faster than Arrow arrays can be built from
Python objects, with no heavy import. A cluster's workers turn them into Parquet.
"""

import json
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from tracelens.diagnosis import Diagnosis
from tracelens.trace import Episode, encode_tools

DIGEST_LENGTH = 20
"""In hex digits: among a billion episodes, two share a digest about once in two million such databases."""


def _columns(**types: str) -> dict[str, str]:
    return {
        name: sql_type.replace("_LIST", "[]") for sql_type, names in types.items() for name in names.split()
    }


_STEP = """STRUCT(
    tool_name VARCHAR, arguments JSON, result JSON, ok BOOLEAN, "user" VARCHAR, turn BIGINT, metadata JSON)"""
_COLUMNS = {
    "episodes": _columns(
        VARCHAR="""episode_key episode_id model run env task_id ambiguity feedback outage cause cause_evidence
            source system prompt answer toolset_key""",
        BIGINT="trial decisive_step step_count failure_count expected_count line",
        BOOLEAN="ambiguity_inferred success",
        DOUBLE="reward",
        JSON="expected settings metadata",
        VARCHAR_LIST="patterns warnings",
    ),
    # One line per episode, which DuckDB unnests: no Python runs per step.
    "steps": _columns(VARCHAR="episode_key episode_id", INTEGER_LIST="failed") | {"steps": f"{_STEP}[]"},
    "failures": _columns(
        VARCHAR="""episode_key episode_id model ambiguity tool_name category subtype evidence field message
            remedy prevention blame rule decided_by recovery""",
        BIGINT="step_index caused_by repaired_at",
        BOOLEAN="ambiguity_inferred silent right_tool",
        DOUBLE="confidence",
        INTEGER_LIST="evidence_steps",
        VARCHAR_LIST="secondary",
    ),
    "toolsets": _columns(VARCHAR="toolset_key", JSON="tools"),
}
_UNNESTED_STEPS = """(
    SELECT episode_key, episode_id, step_index, step.tool_name, coalesce(step.arguments, '{{}}') AS arguments,
        step.result, list_contains(failed, step_index) AS failed, step.ok, step.turn,
        step.user AS user_message, step.metadata
    FROM (
        SELECT episode_key, episode_id, failed, unnest(steps) AS step, unnest(range(len(steps))) AS step_index
        FROM {lines}))"""

_encoder = msgspec.json.Encoder()


class _StepsRow(Struct, gc=False):
    episode_key: str
    episode_id: str
    failed: list[int]
    steps: msgspec.Raw


class Parts(Struct):
    files: dict[str, str]
    """By table; a table with no rows has no file."""
    size: int
    longest_row: int
    """In bytes."""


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
        self._lines = {table: bytearray() for table in _COLUMNS}
        self._occurrences: dict[str, int] = {}
        self._toolsets: set[str] = set()
        self._longest = 0

    def add(self, episode: Episode, diagnosis: Diagnosis, source: str, line: int | None) -> str:
        """Add an episode under a key that is unique in this batch, and return its digest."""
        steps = _encoder.encode(episode.steps)
        toolset_key = self._add_toolset(episode.tools) if episode.tools else None
        row = msgspec.structs.asdict(episode)
        row["steps"], row["tools"] = len(episode.steps), toolset_key
        # Absent fields are left out, so that a field added to Episode does not change stored keys.
        row = {name: value for name, value in row.items() if value is not None}
        digest = digest_of(_encoder.encode(row) + steps)
        self._occurrences[digest] = occurrence = self._occurrences.get(digest, 0) + 1
        key = episode_key(digest, occurrence)
        row["step_count"], row["toolset_key"] = row.pop("steps"), row.pop("tools", None)
        row["source"], row["line"] = source, line
        if episode.expected is not None:
            row["expected_count"] = len(episode.expected)
        if episode.settings and "feedback" in episode.settings:
            row["feedback"] = str(episode.settings["feedback"])
        self.add_diagnosis(key, episode, diagnosis, row)
        if episode.steps:
            failed = [failure.step_index for failure in diagnosis.failures]
            self._append("steps", _StepsRow(key, episode.episode_id or key, failed, msgspec.Raw(steps)))
        return digest

    def add_diagnosis(self, key: str, episode: Episode, diagnosis: Diagnosis, row: dict[str, Any]) -> None:
        """Add the failures, and the episode's `row` together with what the classifier says."""
        shared = {
            "episode_key": key,
            "episode_id": episode.episode_id or key,
            "model": episode.model,
            "ambiguity": diagnosis.ambiguity,
            "ambiguity_inferred": diagnosis.ambiguity_inferred,
        }
        for failure in diagnosis.failures:
            self._append("failures", msgspec.structs.asdict(failure) | shared)
        row.update(
            shared,
            cause=diagnosis.cause,
            cause_evidence=diagnosis.cause_evidence,
            decisive_step=diagnosis.decisive_step,
            patterns=diagnosis.patterns,
            failure_count=len(diagnosis.failures),
            warnings=diagnosis.warnings,
        )
        self._append("episodes", row)

    def write(self, directory: Path, name: str) -> Parts:
        files = {table: directory / f"{table}-{name}.jsonl" for table, lines in self._lines.items() if lines}
        size = sum(file.write_bytes(self._lines[table]) for table, file in files.items())
        return Parts({table: str(file) for table, file in files.items()}, size, self._longest)

    def _add_toolset(self, tools: list[dict[str, Any]]) -> str:
        encoded = encode_tools(tools)
        key = digest_of(encoded)
        if key not in self._toolsets:
            self._toolsets.add(key)
            self._append("toolsets", {"toolset_key": key, "tools": msgspec.Raw(encoded)})
        return key

    def _append(self, table: str, row: Any) -> None:
        try:
            line = _encoder.encode(row)
        except UnicodeEncodeError:
            # Readers remove lone surrogates, but JSON or a repr inside a string can bring one into evidence.
            line = json.dumps(msgspec.to_builtins(row), ensure_ascii=False).encode(errors="replace")
        if len(line) > self._longest:
            self._longest = len(line)
        lines = self._lines[table]
        lines += line
        lines += b"\n"


def scan_sql(table: str, files: list[str], longest_row: int) -> str:
    """A table expression that reads part files."""
    # DuckDB reads a path as a pattern.
    patterns = (
        "".join(f"[{character}]" if character in "*?[" else character for character in file) for file in files
    )
    paths = "[" + ", ".join("'" + pattern.replace("'", "''") + "'" for pattern in patterns) + "]"
    if files[0].endswith(".parquet"):
        return f"read_parquet({paths}, hive_partitioning = false)"
    columns = ", ".join(f"'{name}': '{sql_type}'" for name, sql_type in _COLUMNS[table].items())
    options = f"columns = {{{columns}}}, maximum_object_size = {max(longest_row + 1, 1 << 20)}"
    lines = f"read_ndjson({paths}, {options}, hive_partitioning = false)"
    return _UNNESTED_STEPS.format(lines=lines) if table == "steps" else lines


def as_parquet(parts: Parts, directory: Path) -> Parts:
    """The same rows as Parquet. Names hold the process id, as a cluster may run one task twice."""
    import duckdb

    files = {
        table: str(directory / f"{Path(file).stem}-{os.getpid()}.parquet")
        for table, file in parts.files.items()
    }
    with duckdb.connect(config={"threads": 1}) as connection:
        for table, file in parts.files.items():
            rows = connection.sql(f"FROM {scan_sql(table, [file], parts.longest_row)}")
            try:
                rows.write_parquet(files[table], compression="zstd")
            except duckdb.IOException as error:
                raise OSError(0, str(error)) from None
    return Parts(files, parts.size, parts.longest_row)
