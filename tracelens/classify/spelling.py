"""Values that are misspelled on their face: times, zones, addresses, recurrence rules."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from tracelens.classify.actions import Action
from tracelens.classify.keys import kind_of
from tracelens.classify.shape import Fault
from tracelens.classify.values import Leaf, parse_time, quote
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.words import name_words

_EMAIL = re.compile(r"[^@\s,;<>]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?)?")
_STARTS = frozenset({"start", "min", "from", "since", "begin", "in", "after"})
_ENDS = frozenset({"end", "max", "to", "until", "out", "before"})


def spelling_faults(action: Action, taxonomy: Taxonomy) -> list[Fault]:
    strings = [
        leaf for leaf in action.leaves[:200] if isinstance(leaf.value, str) and 0 < len(leaf.value) < 500
    ]
    faults = [fault for leaf in strings if (fault := _fault_of(leaf, taxonomy))]
    return sorted([*faults, *_backwards(action)], key=lambda fault: not fault.certain)


def time_span(action: Action) -> tuple[Leaf, datetime, Leaf | None, datetime | None] | None:
    """The start that a call names, and its end if it has one."""
    times = [(leaf, time) for leaf in action.leaves[:200] if (time := parse_time(leaf.value))]
    starts = [pair for pair in times if not _STARTS.isdisjoint(name_words(pair[0].field))] or times
    ends = [pair for pair in times if not _ENDS.isdisjoint(name_words(pair[0].field))]
    return (*starts[0], *(ends[0] if ends else (None, None))) if starts else None


@lru_cache(maxsize=256)
def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _fault_of(leaf: Leaf, taxonomy: Taxonomy) -> Fault | None:
    def fault(subtype: str, problem: str, expected: str, *, certain: bool = True) -> Fault:
        return Fault(
            subtype, leaf.field, f"{leaf.field} {quote(leaf.value)} {problem}", expected, leaf.value, certain
        )

    words, value = name_words(leaf.key), leaf.value
    if words[-1:] in (("timezone",), ("tz",)) or words[-2:] == ("time", "zone"):
        return (
            None if zone_named(value) else fault("timezone", "is not an IANA time zone", "an IANA time zone")
        )
    if words[-1:] in (("email",), ("emails",)) and not _EMAIL.fullmatch(value):
        return fault(
            "email", "is not an email address", "an email address", certain="@" in value or " " in value
        )
    if (
        words[-1:] in (("to",), ("cc",), ("bcc",), ("recipients",))
        and value.count("@") == 1
        and not _EMAIL.search(value)
    ):
        return fault("email", "is not an email address", "an email address")
    if {"recurrence", "rrule"}.intersection(words) and not _is_recurrence_rule(value):
        return fault("recurrence", "is not an RFC 5545 rule", "an RFC 5545 rule", certain="=" in value)
    if kind_of(leaf.key, taxonomy) != "time":
        return None
    time = parse_time(value)
    if time is None or not _RFC_3339.fullmatch(value):
        impossible = time is None and _RFC_3339.fullmatch(value) is not None
        problem = "is no day or time of the calendar" if impossible else "is not an RFC 3339 time"
        return fault("datetime", problem, "RFC 3339", certain=impossible)
    if "T" in value and time.tzinfo is None:
        return fault("missing_offset", "has no UTC offset", "RFC 3339 with an offset", certain=False)
    if "T" not in value and "time" in words:
        return fault("datetime", "is a date with no time", "RFC 3339", certain=False)
    return None


def _is_recurrence_rule(value: str) -> bool:
    from dateutil.rrule import rrulestr

    if value.startswith(("EXDATE", "RDATE")):
        return True
    try:
        rrulestr(value, ignoretz=True)
    except (ValueError, TypeError, KeyError, OverflowError):
        return False
    return True


def _backwards(action: Action) -> Iterator[Fault]:
    start_leaf, start, end_leaf, end = time_span(action) or (None, None, None, None)
    if (
        start_leaf
        and start
        and end_leaf
        and end
        and (start.tzinfo is None) == (end.tzinfo is None)
        and end < start
    ):
        evidence = (
            f"{end_leaf.field} {quote(end_leaf.value)} is before {start_leaf.field} {quote(start_leaf.value)}"
        )
        yield Fault("range", end_leaf.field, evidence, "an end after the start", end_leaf.value)
