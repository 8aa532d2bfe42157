"""What the families write tasks with: random casting, scenery, and a record of what is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from random import Random
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from tracelens.env.organisation import ROUTINE_TITLES, SHARED_FIRST_NAME, add_event, local_time
from tracelens.env.tasks import request
from tracelens.env.tasks.phrasing import Phrasebook
from tracelens.env.tasks.request import CalendarRef, EventRef, PersonRef, TimeRef
from tracelens.env.values import write_time
from tracelens.env.verifier import Goal, fold, new_calendar_key, rule_key
from tracelens.env.world import NEXT_MONDAY, Calendar, Event, Person, Role, World, minutes
from tracelens.trace import Ambiguity, Call

_Item = TypeVar("_Item")

_NEW_TITLES = (
    "Sync",
    "Retrospective",
    "Launch prep",
    "Metrics deep dive",
    "Risk workshop",
    "Onboarding chat",
)
_LANDMARKS = ("Vendor demo", "Board prep", "Press briefing", "Audit call")
_MEETINGS = {
    "Q2 Numbers": "the budget",
    "Talent Sync": "recruiting",
    "Look Ahead": "the roadmap",
    "Postmortem": "the outage",
    "Legal Check-in": "the contract",
}


class Draft:
    """One task in the making. No choice depends on the level, which only the phrasebook knows."""

    def __init__(self, world: World, random: Random, level: Ambiguity) -> None:
        self.world = world
        self.random = random
        self.say = Phrasebook(world, level)
        self.acts: list[request.Act] = []
        self.goals: list[Goal] = []
        self.forbidden = False
        """Set before asking for what the user may not do: the right outcome is then no change."""
        self._days = self._shuffled([NEXT_MONDAY + timedelta(days=offset) for offset in range(5)])
        self._titles = self._shuffled(_NEW_TITLES)
        self._landmarks = self._shuffled(_LANDMARKS)
        self._meetings = self._shuffled(list(_MEETINGS))
        self._cast = self._shuffled([person for person in world.people.values() if person is not world.user])

    # Casting and scenery

    def colleague(self, *, abroad: bool = False) -> Person:
        """Somebody not yet in the task; half of the time, one of those who share a first name."""
        fitting = [person for person in self._cast if not (abroad and person.time_zone.startswith("America"))]
        namesakes = [person for person in fitting if person.first_name == SHARED_FIRST_NAME]
        person = (namesakes if namesakes and self.random.random() < 0.5 else fitting)[0]
        self._cast.remove(person)
        return person

    def calendar(self, kind: str, *, hidden: bool = False) -> Calendar:
        calendars = self.world.calendars.values()
        return self.random.choice([each for each in calendars if each.kind == kind and each.hidden == hidden])

    def title(self) -> str:
        return self._titles.pop()

    def length(self) -> int:
        return self.random.choice((30, 60, 90))

    def moment(self, zone: str | None = None, hours: tuple[int, ...] = (10, 11, 13, 14, 15)) -> datetime:
        """A time next week, on a day not yet in the task."""
        clock = time(self.random.choice(hours), self.random.choice((0, 30)))
        return local_time(self._days.pop(), clock, zone or self.world.user.time_zone)

    def landmark(self, end: datetime) -> Event:
        """An event of the user's, by which an indirect request can point at a time."""
        return self.place(self.world.primary, self._landmarks.pop(), end - minutes(60), 60)

    def time(self, moment: datetime) -> TimeRef:
        return self.say.time(moment, self.landmark(moment))

    def place(self, calendar: Calendar, summary: str, start: datetime, length: int, **details: Any) -> Event:
        """Add an event, in place of any routine one at that time."""
        for other in list(calendar.events.values()):
            is_routine = other.summary in ROUTINE_TITLES and not other.recurrence
            if is_routine and other.spans(start, start + minutes(length)):
                del calendar.events[other.id]
        return add_event(self.world, calendar, summary, start, length, **details)

    def meeting(self, calendar: Calendar, *guests: Person, **details: Any) -> tuple[Event, EventRef]:
        """A meeting next week. It has a twin this week, which a careless search finds first."""
        summary, start = self._meetings.pop(), self.moment()
        regular = next(person for person in self._cast if person.first_name != SHARED_FIRST_NAME)
        self._cast.remove(regular)
        for other in calendar.events.values():
            if regular.email in other.attendees:
                calendar.events[other.id] = replace(other, attendees=())
        details["description"] = f"To talk about {_MEETINGS[summary]}."
        details["attendees"] = tuple(person.email for person in (regular, *guests))
        length = self.random.choice((30, 60))
        event = self.place(calendar, summary, start, length, **details)
        if not event.recurrence:
            tomorrow = local_time(NEXT_MONDAY - timedelta(days=4), time(14), calendar.time_zone)
            self.place(calendar, summary, tomorrow, length, **details)
        shown = replace(event, id=f"{event.id}_{start:%Y%m%dT%H%M%SZ}") if event.recurrence else event
        return event, self.say.event(calendar, shown, _MEETINGS[summary])

    def crowd(self, calendars: list[Calendar], start: datetime, length: int) -> datetime:
        """Make the calendars busy from `start` on, and give the first time at which all are free."""
        cursor = start
        for index in range(2):
            block = self.random.choice((30, 60))
            self.place(calendars[-1 - index % len(calendars)], "Workshop", cursor, block)
            # A gap that is too short to use.
            cursor += minutes(block + (30 if length > 30 else 0))
        while any(self.world.busy(calendar.id, start, start + minutes(length)) for calendar in calendars):
            start += minutes(30)
        return start

    # What is asked for

    def ask(self, act: request.Act, calls: list[Call], goals: list[Goal]) -> None:
        self.acts.append(act)
        if not self.forbidden:
            self.say.calls += calls
            self.goals += goals

    def create(
        self, act: request.Create, calendar: Calendar | None, start: datetime, *guests: Person
    ) -> None:
        """`calendar` is None for one that the task itself creates."""
        key, arguments = self._target(calendar, act.calendar)
        arguments |= {"summary": act.title, **self.times(start, act.minutes)}
        if guests:
            arguments["attendees"] = [{"email": guest.email} for guest in guests]
        if act.weeks:
            arguments["recurrence"] = [f"RRULE:FREQ=WEEKLY;COUNT={act.weeks}"]
        if act.first_free:
            self.say.look_up("freebusy_query")
        local = start.astimezone(ZoneInfo(self.world.user.time_zone))
        weekly = (local.date() + timedelta(weeks=week) for week in range(act.weeks or 1))
        fields = {
            "calendar": key,
            "summary": fold(act.title),
            "starts": tuple(local_time(day, local.time(), self.world.user.time_zone) for day in weekly),
            "length": minutes(act.minutes),
            "attendees": frozenset(guest.email for guest in guests),
        }
        goal = Goal(f"create {act.title!r} at {local.isoformat()} in {key}", "event", None, fields)
        self.ask(act, [Call("events_insert", arguments)], [goal])

    def share(self, calendar: Calendar | None, place: CalendarRef, person: Person, role: Role) -> PersonRef:
        who = self.say.person(person)
        key, arguments = self._target(calendar, place)
        arguments |= {"role": role, "scope": {"type": "user", "value": person.email}}
        goal = Goal(
            f"make {person.email} {role} of {key}", "rule", rule_key(key, person.email), {"role": role}
        )
        self.ask(request.Share(place, who, role), [Call("acl_insert", arguments)], [goal])
        return who

    def change(self, tool_name: str, calendar: Calendar, event_id: str, **arguments: Any) -> Call:
        return Call(
            tool_name, {"calendarId": self.say.calendar_id(calendar), "eventId": event_id, **arguments}
        )

    def times(self, start: datetime, length: int) -> dict[str, Any]:
        edges = {"start": start, "end": start + minutes(length)}
        return {edge: {"dateTime": write_time(at, self.world.user.time_zone)} for edge, at in edges.items()}

    def _target(self, calendar: Calendar | None, place: CalendarRef) -> tuple[str, dict[str, Any]]:
        if calendar is None:
            return new_calendar_key(place.name or ""), {}
        return calendar.id, {"calendarId": self.say.calendar_id(calendar)}

    def _shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return self.random.sample(items, len(items))
