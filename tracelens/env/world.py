"""The state that tools read and change: people, calendars, events and the caller's token."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from random import Random
from typing import Literal, get_args

NOW = datetime(2026, 3, 4, 16, tzinfo=UTC)
"""A Wednesday. America's clocks go forward before next week; Europe's follow three weeks later."""
NEXT_MONDAY = date(2026, 3, 9)
DOMAIN = "example.com"

Role = Literal["none", "freeBusyReader", "reader", "writer", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)
Scope = Literal["calendar.read", "calendar.events", "calendar.calendars", "calendar.acls", "directory.read"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
Span = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class Person:
    email: str
    name: str
    team: str
    title: str
    time_zone: str

    @property
    def first_name(self) -> str:
        return self.name.split()[0]


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """Frozen, so that a change is made whole or not at all."""

    id: str
    summary: str
    start: datetime
    end: datetime
    time_zone: str
    organizer: str
    description: str = ""
    location: str = ""
    attendees: tuple[str, ...] = ()
    visibility: str = "default"
    recurrence: str | None = None
    occurrences: tuple[datetime, ...] = ()
    """The starts of a series, without those that were cancelled or changed."""
    series_id: str | None = None
    """For one occurrence: the series that it belongs to."""
    version: int = 1

    def spans(self, low: datetime, high: datetime) -> list[Span]:
        """When it takes place, as far as that overlaps the window."""
        if self.recurrence is None:
            return [(self.start, self.end)] if self.start < high and low < self.end else []
        length = self.end - self.start
        return [(start, start + length) for start in self.occurrences if low - length < start < high]


@dataclass(slots=True, kw_only=True)
class Calendar:
    id: str
    summary: str
    time_zone: str
    kind: Literal["personal", "team", "announcements", "archive", "project", "room"]
    description: str = ""
    acl: dict[str, Role] = field(default_factory=dict)
    default_role: Role = "none"
    """The role of those whom the ACL does not name."""
    hidden: bool = False
    """Left out of the user's list unless asked for."""
    events: dict[str, Event] = field(default_factory=dict)
    deleted_events: set[str] = field(default_factory=set)
    topic: str = ""
    """The words of the description that tell it from the other calendars of its kind."""
    contact: Person | None = None


@dataclass(slots=True)
class Token:
    scopes: tuple[Scope, ...] = SCOPES
    remaining_calls: int | None = None
    """The clock stands still, so a token's life is counted in accepted calls. None is for ever."""


@dataclass(slots=True)
class World:
    user: Person
    people: dict[str, Person]
    random: Random = field(compare=False)
    calendars: dict[str, Calendar] = field(default_factory=dict)
    deleted_calendars: set[str] = field(default_factory=set)
    token: Token = field(default_factory=Token)

    @property
    def primary(self) -> Calendar:
        return self.calendars[self.user.email]

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{self.random.getrandbits(40):010x}"

    def role(self, calendar: Calendar) -> Role:
        return calendar.acl.get(self.user.email, calendar.default_role)

    def commitments(self, calendar_id: str) -> Iterator[Event]:
        """The events on a calendar and, for a person's own, those elsewhere that they attend."""
        yield from self.calendars[calendar_id].events.values()
        if calendar_id in self.people:
            for calendar in self.calendars.values():
                if calendar.id != calendar_id:
                    yield from (event for event in calendar.events.values() if calendar_id in event.attendees)

    def busy(self, calendar_id: str, low: datetime, high: datetime) -> list[Span]:
        spans = (span for event in self.commitments(calendar_id) for span in event.spans(low, high))
        return _merge((max(start, low), min(end, high)) for start, end in spans)


def minutes(count: int) -> timedelta:
    return timedelta(minutes=count)


def _merge(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
