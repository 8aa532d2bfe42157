"""From the bytes of a file to chunks of UTF-8: unpacking and other encodings."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from tracelens.readers.limits import TOO_COMPRESSED, expands_too_far
from tracelens.readers.records import Reject

Chunks = Iterator[bytes | Reject]
"""Text in chunks. A Reject comes last, and says why there is no more."""

CHUNK_BYTES = 256 << 10
HEAD_BYTES = 4096
"""How much of its start tells how a file is packed and encoded."""
# UTF-32 comes first, as one of its marks begins like one of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def file_chunks(file: IO[Any], size: int | None = None) -> Iterator[bytes]:
    """The next `size` bytes of `file`, or all that is left."""
    while chunk := file.read(CHUNK_BYTES if size is None else min(CHUNK_BYTES, size)):
        if size is not None:
            size -= len(chunk)
        yield chunk.encode("utf-8", "surrogatepass") if isinstance(chunk, str) else chunk


def is_plain(head: bytes) -> bool:
    """Whether a file that starts so can be read from any line on, just as it is."""
    return _compression(head) is None and _wide_encoding(head) is None and not _breaks_with_cr(head)


def text_chunks(raw: Iterator[bytes]) -> Chunks:
    head = next(raw, b"")
    chunks: Chunks = chain([head], raw)
    if compression := _compression(head):
        chunks = _unpacked(compression, chain([head], raw))
    first = next(chunks, b"")
    encoding = _wide_encoding(first) if isinstance(first, bytes) else None
    chunks = chain([first], chunks)
    if encoding:
        chunks = _transcoded(encoding, chunks)
    elif isinstance(first, bytes) and _breaks_with_cr(first):
        chunks = (chunk.replace(b"\r", b"\n") if isinstance(chunk, bytes) else chunk for chunk in chunks)
    yield from chunks


def unpack_zstandard(packed: Iterable[bytes]) -> Iterator[bytes]:
    """Unpack any number of frames. Raises EOFError when the last one is cut off."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = None
    for chunk in packed:
        # The library's own stream reader hides a cut-off end, and this one has no cap on its output.
        # Four bytes can stand for 128 KiB, so small sips keep that under 16 MiB.
        for start in range(0, len(chunk), 512):
            sip = chunk[start : start + 512]
            while sip:
                frame = frame or decompressor.decompressobj()
                if unpacked := frame.decompress(sip):
                    yield unpacked
                sip, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame is not None:
        raise EOFError


def _compression(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    # The second is a skippable frame, with which pzstd starts.
    if head.startswith(b"\x28\xb5\x2f\xfd") or head[1:4] == b"\x2a\x4d\x18":
        return "Zstandard"
    if head.startswith(b"\xfd7zXZ\x00"):
        return "xz"
    return "bzip2" if head.startswith(b"BZh") and head[4:10] == b"1AY&SY" else None


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark) and b"\x00" in head[:16]:
            return encoding
    zeros = [byte == 0 for byte in head[:6]]
    if zeros == [False, True] * 3:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False] * 3 else None


def _breaks_with_cr(head: bytes) -> bool:
    return b"\r" in head[: HEAD_BYTES - 1] and b"\n" not in head[:HEAD_BYTES]


def _transcoded(encoding: str, chunks: Chunks) -> Chunks:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for chunk in chunks:
        yield decoder.decode(chunk).encode() if isinstance(chunk, bytes) else chunk


class _CountingReader(io.RawIOBase):
    """Chunks as a file, which knows how much of it has been read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = io.BytesIO()
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        if not (size := self._rest.readinto(buffer)):
            self._rest = io.BytesIO(next(self._chunks, b""))
            size = self._rest.readinto(buffer)
        self.count += size
        return size


def _unpacked(compression: str, raw: Iterator[bytes]) -> Chunks:
    packed = _CountingReader(raw)
    unpacked = 0
    try:
        for chunk in _unpack(compression, packed):
            unpacked += len(chunk)
            if expands_too_far(packed.count, unpacked):
                yield Reject(None, TOO_COMPRESSED)
                return
            yield chunk
    except EOFError:
        yield Reject(None, f"the {compression} data is cut off before its end")
    except Exception as error:  # Each library has errors of its own.
        yield Reject(None, f"the {compression} data is damaged, so the rest was not read: {error}")


def _unpack(compression: str, packed: _CountingReader) -> Iterator[bytes]:
    if compression == "Zstandard":
        return unpack_zstandard(iter(lambda: packed.read(4096), b""))
    from importlib import import_module

    file = import_module({"gzip": "gzip", "xz": "lzma", "bzip2": "bz2"}[compression]).open(packed)
    # Unlike read, read1 hands over what came before the damage.
    return iter(lambda: file.read1(CHUNK_BYTES), b"")
