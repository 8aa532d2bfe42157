"""Writing trace and label files, and picking up one that was cut off."""

import gzip
import os
import sys
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from tracelens.errors import InputError
from tracelens.trace import Episode

PathLike = str | os.PathLike[str]
STANDARD_OUTPUT = "-"


def write_traces(episodes: Iterable[Episode], path: PathLike) -> int:
    """Write episodes as JSON Lines, each as it arrives, and count them. A `.gz` name compresses."""
    count = 0
    with open_lines(path) as write:
        for episode in episodes:
            write(episode)
            count += 1
    return count


@contextmanager
def open_lines(path: PathLike, *, append: bool = False) -> Iterator[Callable[[Any], None]]:
    """Give a function that writes one record and flushes it, so that a killed run loses nothing."""
    stream: Any
    opened = ExitStack()
    if os.fspath(path) == STANDARD_OUTPUT:
        stream = sys.stdout.buffer
    else:
        with _file_errors("write", path):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            stream = opened.enter_context(Path(path).open("ab" if append else "wb"))  # noqa: SIM115
        if _is_gzip(path):
            # With no name and no time in the header, the same records give the same bytes.
            stream = opened.enter_context(gzip.GzipFile(filename="", mode="wb", fileobj=stream, mtime=0))

    def write(record: Any) -> None:
        with _file_errors("write", path):
            stream.write(msgspec.json.encode(record) + b"\n")
            stream.flush()

    try:
        yield write
    finally:
        with _file_errors("write", path):
            opened.close()


def append_lines(path: PathLike, *records: Any) -> None:
    """Append in one write, so that several threads or processes can share a file."""
    lines = b"".join(msgspec.json.encode(record) + b"\n" for record in records)
    with _file_errors("write", path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("ab") as stream:
            stream.write(gzip.compress(lines, mtime=0) if _is_gzip(path) else lines)


def resume(path: Path, planned: Container[str]) -> set[str]:
    """The planned episodes that the file already has. Drops their outages and a torn last line."""
    if not path.exists():
        return set()
    finished: set[str] = set()
    scratch = path.with_name(f".resuming.{path.name}")
    try:
        with open_lines(scratch) as write, _file_errors("read", path):
            for number, line in enumerate(_lines(path), start=1):
                try:
                    record = msgspec.json.decode(line, type=_Progress)
                except msgspec.DecodeError as error:
                    if line.strip() and (line.endswith(b"\n") or not line.startswith(b'{"')):
                        raise InputError(
                            f"cannot resume {path}: line {number} is no trace: {error}"
                        ) from None
                    continue
                if record.episode_id is not None and record.episode_id in planned:
                    if record.outage:
                        continue
                    finished.add(record.episode_id)
                write(msgspec.Raw(line.rstrip()))
        with _file_errors("write", path):
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
    return finished


class _Progress(msgspec.Struct):
    episode_id: str | None = None
    outage: str | None = None


def _lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) if _is_gzip(path) else path.open("rb") as stream:
        try:
            yield from stream
        except EOFError:
            # A killed run leaves a gzip stream without its trailer.
            return


def _is_gzip(path: PathLike) -> bool:
    return os.fspath(path).endswith(".gz")


@contextmanager
def _file_errors(verb: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, zlib.error) as error:
        raise InputError(f"cannot {verb} {path}: {getattr(error, 'strerror', None) or error}") from None
