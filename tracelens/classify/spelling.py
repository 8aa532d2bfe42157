"""Values that are misspelled on their face: times, zones, addresses, recurrence rules."""

import re
from collections.abc import Iterator

from tracelens.classify.actions import Action
from tracelens.classify.keys import kind_of
from tracelens.classify.shape import Fault
from tracelens.classify.times import comparable, span_of, zone_named
from tracelens.classify.values import Leaf, parse_time, quote
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.words import name_words

_EMAIL = re.compile(r"[^@\s,;<>]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?)?")


def spelling_faults(action: Action, taxonomy: Taxonomy) -> list[Fault]:
    strings = [
        leaf for leaf in action.leaves[:200] if isinstance(leaf.value, str) and 0 < len(leaf.value) < 500
    ]
    faults = [fault for leaf in strings if (fault := _fault_of(leaf, taxonomy))]
    return sorted([*faults, *_backwards(action)], key=lambda fault: not fault.certain)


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
    if span := span_of(action.leaves):
        start, end = comparable(span.start, span.end)
        first, last = span.start_leaf, span.end_leaf
        if end < start and bool(span.start.tzinfo) == bool(span.end.tzinfo):
            evidence = f"{last.field} {quote(last.value)} is before {first.field} {quote(first.value)}"
            yield Fault("range", last.field, evidence, "an end after the start", last.value)
