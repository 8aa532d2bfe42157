"""Writing an output file without ever leaving half of one, or losing a database to a slip of the hand."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tracelens.errors import InputError

_DUCKDB_MAGIC = b"DUCK"
_MAGIC_OFFSET = 8


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once it is whole."""
    partial = path.with_name(f".tracelens-{os.getpid()}.partial") if path.name else path
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder; give the name of a file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not an ordinary file")
        if path.exists() and _is_database(path):
            raise InputError(f"{path}: is a DuckDB database, and will not be overwritten")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_MAGIC_OFFSET + len(_DUCKDB_MAGIC)).endswith(_DUCKDB_MAGIC)
