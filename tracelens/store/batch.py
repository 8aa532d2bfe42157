"""What a worker hands to the writer. Workers import this, so it must not import DuckDB."""

from msgspec import Struct

from tracelens.store.parts import Parts


class Rejected(Struct):
    """A record that could not be read."""

    source: str
    line: int | None
    cause: str
    excerpt: str | None = None

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.cause}"


class Stretch(Struct):
    """A shard that has been read: a row of `shards`."""

    source: str
    start_byte: int
    end_byte: int
    next_line: int
    checksum: str | None
    step_count: int
    digests: list[str]


class Batch(Struct):
    parts: Parts
    stretches: list[Stretch]
    rejects: list[Rejected]
    warnings: list[str]
