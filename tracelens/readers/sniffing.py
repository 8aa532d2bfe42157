"""Tell from the head of an input which format it has, and how it is laid out."""

from collections.abc import Iterator
from typing import Any

from tracelens.errors import InputError
from tracelens.readers.formats import Context, detect, find_in_text, not_a_trace
from tracelens.readers.parsing import embedded, parse
from tracelens.readers.records import Layout, Piece, Reject
from tracelens.readers.splitting import Pieces
from tracelens.readers.unpacking import records_in

_PATIENCE_PIECES = 2000
_PATIENCE_BYTES = 4 << 20


def sniff(pieces: Pieces, input_format: str | None, *, patient: bool = True) -> tuple[str, Layout]:
    """The format of the first record, and the layout if this is text. Raises InputError with the cause.

    With patience, damaged or foreign records may come before it.
    """
    first_fault: Reject | None = None
    guess: tuple[str, Layout] | None = None
    seen_bytes = 0
    for count, piece in enumerate(pieces, 1):
        try:
            if isinstance(piece, Reject):
                raise InputError(piece.cause)
            layout: Layout = "lines" if piece.whole_line else "documents"
            value = _value(piece)
            if input_format and not guess:
                guess = input_format, layout
            name = _format_of(value)
        except InputError as error:
            first_fault = first_fault or Reject(piece.line, str(error))
        else:
            return input_format or name, layout
        # The first record may be as large as it likes.
        seen_bytes += len(piece.data) if isinstance(piece, Piece) and count > 1 else 0
        if not patient or count >= _PATIENCE_PIECES or seen_bytes > _PATIENCE_BYTES:
            break
    if guess:
        return guess
    if first_fault is None:
        raise InputError("is empty")
    place = f"line {first_fault.line}: " if first_fault.line else ""
    raise InputError(f"holds no traces in a known format ({place}{first_fault.cause})")


class Replay:
    """An iterator that can be read once more from its start, for sniffing what cannot be rewound."""

    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items
        self._seen: list[Any] = []

    def __iter__(self) -> "Replay":
        return self

    def __next__(self) -> Any:
        self._seen.append(next(self._items))
        return self._seen[-1]

    def again(self) -> Iterator[Any]:
        self._seen.reverse()
        while self._seen:
            yield self._seen.pop()
        yield from self._items


def _value(piece: Piece) -> Any:
    try:
        return embedded(parse(piece.data))
    except InputError:
        if (found := find_in_text(piece.data)) is None:
            raise
        return found


def _format_of(value: Any) -> str:
    for record, _ in records_in(value, Context()):
        if found := detect(record):
            return found.name
    raise not_a_trace(value)
