"""Open a file, a stream, a table or an iterable, and give the pieces in it."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tracelens.errors import InputError
from tracelens.readers.limits import TOO_COMPRESSED, expands_too_far
from tracelens.readers.parsing import dump
from tracelens.readers.records import Layout, Piece, Reject
from tracelens.readers.splitting import Pieces, split_documents, split_lines
from tracelens.readers.streams import file_chunks, text_chunks

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1"
_BATCH_ROWS = 64
_BATCH_BYTES = 8 << 20


def holds_rows(head: bytes) -> bool:
    """Whether a file that starts so keeps its records apart by itself, rather than being text."""
    return head.startswith((_ZIP, _PARQUET))


def split(content: Iterator[Any], layout: Layout, *, with_headers: bool = True) -> Pieces:
    if layout == "rows":
        return content
    return split_lines(content) if layout == "lines" else split_documents(content, with_headers=with_headers)


def file_pieces(path: Path, layout: Layout, *, with_headers: bool = True) -> Pieces:
    try:
        with path.open("rb") as file:
            content = _rows(file) if layout == "rows" else text_chunks(file_chunks(file))
            yield from split(content, layout, with_headers=with_headers)
    except OSError as error:
        yield Reject(None, f"cannot be read: {error.strerror or error}")


def stream_content(file: IO[Any]) -> tuple[Iterator[Any], Layout]:
    """What a stream that cannot be rewound holds: chunks of text, or for rows the pieces."""
    raw = file_chunks(file)
    head = next(raw, b"")
    if holds_rows(head):
        return _spooled_rows(chain([head], raw)), "rows"
    return text_chunks(chain([head], raw)), "documents"


def object_pieces(values: Iterable[Any]) -> Pieces:
    for row, value in enumerate(values, 1):
        try:
            yield Piece(dump(value), row)
        except InputError as error:
            yield Reject(row, str(error))


def table_pieces(table: Any) -> Pieces:
    """The rows of a Polars frame, or of any table that speaks Arrow."""
    if hasattr(table, "iter_rows"):
        rows = table.iter_rows(named=True, buffer_size=_BATCH_ROWS)
    else:
        import pyarrow

        rows = _batch_rows(pyarrow.RecordBatchReader.from_stream(table))
    return object_pieces(map(_without_nulls, rows))


def _rows(file: IO[bytes]) -> Pieces:
    is_zip = file.read(4) == _ZIP
    file.seek(0)
    if is_zip:
        from tracelens.readers.eval_archive import sample_pieces

        return sample_pieces(file)
    return _parquet_pieces(file)


def _spooled_rows(raw: Iterator[bytes]) -> Pieces:
    """Zip and Parquet have their index at the end, so a stream goes to disk first."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.writelines(raw)
        file.seek(0)
        yield from _rows(file)


def _parquet_pieces(file: IO[bytes]) -> Pieces:
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        if expands_too_far(os.fstat(file.fileno()).st_size, unpacked):
            yield Reject(None, TOO_COMPRESSED)
            return
        rows = _BATCH_BYTES * table.metadata.num_rows // max(unpacked, 1)
        batches = table.iter_batches(min(max(rows, 1), _BATCH_ROWS), use_threads=False)
        yield from object_pieces(map(_without_nulls, _batch_rows(batches)))
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        yield Reject(None, f"the Parquet data is cut off or damaged: {' '.join(str(error).split())}")


def _batch_rows(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        for start in range(0, len(batch), _BATCH_ROWS):
            yield from batch.slice(start, _BATCH_ROWS).to_pylist()


def _without_nulls(value: Any) -> Any:
    """A column of structs gives every row the keys of all rows, which would look like arguments."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        # Arrow gives a map as a list of pairs.
        is_map = value and isinstance(value[0], tuple)
        return _without_nulls(dict(value)) if is_map else [_without_nulls(item) for item in value]
    return value
