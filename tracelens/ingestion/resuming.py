"""Deciding where the reading of each input starts, from what the database has of it."""

from typing import Any

import msgspec

from tracelens.readers import ReadOptions, Source, checksum
from tracelens.store.ledger import Range, Reading, Restart
from tracelens.store.parts import digest_of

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
    same_options = options.items() <= old_options.items()
    untouched = before is not None and (before.size, before.modified_ns) == (
        reading.size,
        reading.modified_ns,
    )
    if before and untouched and same_options and before.complete:
        return None
    if not source.resumable:
        reading.checksum = checksum(source.path, 0, status.st_size)
    # Another name for the model or the run makes other episodes, and both are kept.
    if before is None or any(
        options.get(label, name) != name for label in _LABELS if (name := old_options.get(label))
    ):
        return Restart(reading)
    if not source.resumable:
        only_grew = before.checksum == checksum(source.path, 0, before.size or 0)
        # A log that grew holds longer versions of the episodes that it held.
        return Restart(reading, replaces=only_grew and (before.size, old_options) != (reading.size, options))
    intact = _intact_ranges(source, ranges)
    if not same_options:
        return Restart(reading, replaces=len(intact) >= sum(1 for stored in ranges if stored.checksum))
    return Restart(reading, intact[-1].end, intact[-1].next_line) if intact else Restart(reading)


def _intact_ranges(source: Source, ranges: list[Range]) -> list[Range]:
    assert source.path
    for count, stored in enumerate(ranges):
        if stored.checksum is None or checksum(source.path, stored.start, stored.end) != stored.checksum:
            return ranges[:count]
    return ranges
