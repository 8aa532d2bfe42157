"""A request as data: what its words say, and nothing more.

Scripted agents read this in place of English. A reference holds an id only where its phrase does, so they
must still find everything else through the tools.
"""

from dataclasses import dataclass
from datetime import date, datetime, time

from tracelens.env.world import Role


@dataclass(frozen=True)
class _Reference:
    phrase: str

    def __str__(self) -> str:
        return self.phrase


@dataclass(frozen=True)
class PersonRef(_Reference):
    """By address; by full name; by first name and team; or by job title and a teammate."""

    email: str | None = None
    name: str | None = None
    team: str | None = None
    title: str | None = None
    teammate: "PersonRef | None" = None


@dataclass(frozen=True)
class CalendarRef(_Reference):
    """By id; by name; by words of its description; or through a person."""

    id: str | None = None
    name: str | None = None
    is_new: bool = False
    """An earlier part of the request creates it."""
    keywords: tuple[str, ...] = ()
    team_of: PersonRef | None = None
    contact: PersonRef | None = None
    owner: PersonRef | None = None


@dataclass(frozen=True)
class EventRef(_Reference):
    """By id; else by words to search for (or by being private), on a day or somewhere in next week."""

    calendar: CalendarRef
    id: str | None = None
    words: str | None = None
    day: date | None = None


@dataclass(frozen=True)
class TimeRef(_Reference):
    """An instant; a time of day, in the user's zone or another; or the end of an event."""

    instant: datetime | None = None
    day: date | None = None
    day_of: EventRef | None = None
    clock: time | None = None
    zone: str | None = None
    zone_of: PersonRef | None = None
    end_of: EventRef | None = None


@dataclass(frozen=True)
class Create:
    calendar: CalendarRef
    title: str
    start: TimeRef
    minutes: int
    guests: tuple[PersonRef, ...] = ()
    weeks: int | None = None
    first_free: tuple[CalendarRef | PersonRef, ...] = ()
    """If any: not at `start`, but at the first time from then on when all of these are free."""


@dataclass(frozen=True)
class Reschedule:
    event: EventRef
    start: TimeRef


@dataclass(frozen=True)
class Cancel:
    event: EventRef


@dataclass(frozen=True)
class Invite:
    event: EventRef
    person: PersonRef


@dataclass(frozen=True)
class Uninvite:
    event: EventRef
    person: PersonRef


@dataclass(frozen=True)
class SetLocation:
    event: EventRef
    location: str


@dataclass(frozen=True)
class Move:
    event: EventRef
    destination: CalendarRef


@dataclass(frozen=True)
class Share:
    calendar: CalendarRef
    person: PersonRef
    role: Role


@dataclass(frozen=True)
class Unshare:
    calendar: CalendarRef
    person: PersonRef


@dataclass(frozen=True)
class AddCalendar:
    name: str


@dataclass(frozen=True)
class Retire:
    """Move every event to `destination`, then delete the calendar."""

    calendar: CalendarRef
    destination: CalendarRef


Act = (
    Create
    | Reschedule
    | Cancel
    | Invite
    | Uninvite
    | SetLocation
    | Move
    | Share
    | Unshare
    | AddCalendar
    | Retire
)


@dataclass(frozen=True)
class Request:
    time_zone: str
    """The user's, as the system prompt gives it."""
    acts: tuple[Act, ...]
