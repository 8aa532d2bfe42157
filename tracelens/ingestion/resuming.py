"""Deciding where the reading of each input starts, from what the database has of it."""

from typing import Any

import msgspec

from tracelens.readers import ReadOptions, Source, checksum
from tracelens.store.keys import digest_of
from tracelens.store.ledger import Range, Reading, Restart

_TAIL_BYTES = 1 << 20
_LABELS = ("model", "run", "ambiguity")


def describe_options(options: ReadOptions, taxonomy_digest: str | None) -> dict[str, Any]:
    described = msgspec.structs.asdict(options) | {"taxonomy": taxonomy_digest}
    described["tools"] = options.tools and digest_of(ascii(options.tools).encode())
    return {name: ascii(value)[1:-1] for name, value in described.items() if value}


def restart_for(
    source: Source, options: dict[str, Any], last: tuple[Reading, list[Range]] | None
) -> Restart | None:
    """None for a file that has not changed since it was read to its end."""
    encoded = msgspec.json.encode(options).decode()
    if source.path is None:
        return Restart(Reading(source.name, None, None, None, encoded))
    status = source.path.stat()
    reading = Reading(source.name, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns), None, encoded)
    before, ranges = last or (None, [])
    old_options = msgspec.json.decode(before.options) if before else {}
    # Leaving an option out the second time does not take it back.
    nothing_new = options.items() <= old_options.items()
    is_done = before is not None and before.complete and nothing_new and before.size == reading.size
    if before and is_done and before.modified_ns == reading.modified_ns:
        return None
    reading.checksum = _checksum_up_to(source, status.st_size)
    # Another name for the model or the run makes other episodes, and both are kept.
    if before is None or any(
        options.get(label, name) != name for label in _LABELS if (name := old_options.get(label))
    ):
        return Restart(reading)
    intact = _intact_ranges(source, ranges)
    only_grew = before.checksum == _checksum_up_to(source, before.size or 0)
    only_grew &= len(intact) == sum(1 for stored in ranges if stored.checksum)
    if is_done and only_grew:
        return None
    if source.resumable and nothing_new and intact:
        reading.options = before.options
        return Restart(reading, intact[-1].end, intact[-1].next_line)
    # A log that grew holds longer versions of the episodes that it held.
    return Restart(
        reading,
        replaces=only_grew and (not nothing_new or (not source.resumable and before.size != reading.size)),
    )


def _checksum_up_to(source: Source, end: int) -> str:
    """The ranges of a resumable file have checksums of their own, but for a last line with no line break."""
    assert source.path
    return checksum(source.path, max(0, end - _TAIL_BYTES) if source.resumable else 0, end)


def _intact_ranges(source: Source, ranges: list[Range]) -> list[Range]:
    assert source.path
    for count, stored in enumerate(ranges):
        if stored.checksum is None or checksum(source.path, stored.start, stored.end) != stored.checksum:
            return ranges[:count]
    return ranges
