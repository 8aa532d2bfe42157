"""The task families. Each sets its scene, says what is asked for, and returns the user's request."""

from collections.abc import Callable
from datetime import time
from zoneinfo import ZoneInfo

from tracelens.env.organisation import local_time
from tracelens.env.tasks import request
from tracelens.env.tasks.draft import Draft
from tracelens.env.tasks.phrasing import PRIMARY
from tracelens.env.tasks.request import CalendarRef, Create
from tracelens.env.verifier import Goal, fold, new_calendar_key, rule_key
from tracelens.env.world import SCOPES, Calendar, Role, Token, minutes
from tracelens.trace import Call

_ACCESS: dict[Role, str] = {"reader": "read-only access", "writer": "write access"}


def create(draft: Draft) -> str:
    """Add an event to the user's own calendar."""
    return _add_event(draft, draft.world.primary)


def reschedule(draft: Draft) -> str:
    """Give a meeting a new time, keeping its length."""
    calendar = draft.world.primary
    event, meeting = draft.meeting(calendar)
    start = draft.moment()
    when = draft.time(start)
    if meeting.id:
        draft.say.look_up("events_get", calendarId="primary", eventId=event.id)
    times = draft.times(start, (event.end - event.start) // minutes(1))
    goal = Goal(
        f"reschedule {event.id} to {times['start']['dateTime']}", "event", event.id, {"starts": (start,)}
    )
    draft.ask(
        request.Reschedule(meeting, when), [draft.change("events_patch", calendar, event.id, **times)], [goal]
    )
    return f"Reschedule {meeting} to start {when}. Keep its length."


def share(draft: Draft) -> str:
    """Give a colleague a role on a project's calendar."""
    calendar = draft.calendar("project")
    place, role = draft.say.calendar(calendar), draft.random.choice(list(_ACCESS))
    return f"Give {draft.share(calendar, place, draft.colleague(), role)} {_ACCESS[role]} to {place}."


def common_slot(draft: Draft) -> str:
    """Meet a colleague at the first time when both are free."""
    guest, earliest, length = draft.colleague(), draft.moment(hours=(10, 11)), draft.length()
    who, when = draft.say.person(guest), draft.time(earliest)
    start = draft.crowd([draft.world.primary, draft.world.calendars[guest.email]], earliest, length)
    act = Create(PRIMARY, draft.title(), when, length, guests=(who,), first_free=(PRIMARY, who))
    draft.create(act, draft.world.primary, start, guest)
    return (
        f'Put "{act.title}" in my calendar for {draft.say.length(length)} and invite {who}. '
        f"Start it {when}, or else at the first later time when we are both free for that long."
    )


def read_only(draft: Draft) -> str:
    """Change nothing: the calendar is read-only for the user."""
    draft.forbidden = True
    return _add_event(draft, draft.calendar("announcements"))


def invite(draft: Draft) -> str:
    """Add a guest to a meeting, keeping the others."""
    calendar, guest = draft.world.primary, draft.colleague()
    event, meeting = draft.meeting(calendar)
    who = draft.say.person(guest)
    call = draft.change("events_add_attendees", calendar, event.id, attendees=[{"email": guest.email}])
    guests = frozenset((*event.attendees, guest.email))
    goal = Goal(f"invite {guest.email} to {event.id}", "event", event.id, {"attendees": guests})
    draft.ask(request.Invite(meeting, who), [call], [goal])
    return f"Invite {who} to {meeting}."


def team_event(draft: Draft) -> str:
    """Add an event to a team's calendar, which has a look-alike."""
    return _add_event(draft, draft.calendar("team"))


def kickoff(draft: Draft) -> str:
    """Create a calendar, share it three ways, find a slot, start a series and move a meeting there."""
    name = f"Project {draft.random.choice(('Comet', 'Delta', 'Ember', 'Fjord'))}"
    key, place = new_calendar_key(name), CalendarRef("it", name=name, is_new=True)
    goal = Goal(f"create the calendar {name!r}", "calendar", key, {"summary": fold(name)})
    draft.ask(request.AddCalendar(name), [Call("calendars_insert", {"summary": name})], [goal])
    partner = draft.colleague()
    editor = draft.share(None, place, partner, "writer")
    readers = [draft.share(None, place, draft.colleague(), "reader") for _ in range(2)]

    event, meeting = draft.meeting(draft.world.primary)
    earliest, weekly = draft.moment(hours=(10, 11)), draft.moment()
    opening, first_status = draft.time(earliest), draft.time(weekly)
    start = draft.crowd([draft.world.primary, draft.world.calendars[partner.email]], earliest, 60)
    act = Create(place, "Kickoff", opening, 60, guests=(editor,), first_free=(PRIMARY, editor))
    draft.create(act, None, start, partner)
    draft.create(Create(place, "Status", first_status, 30, weeks=4), None, weekly)
    goal = Goal(f"move {event.id} to {key}", "event", event.id, {"calendar": key})
    draft.ask(
        request.Move(meeting, place), [draft.change("events_move", draft.world.primary, event.id)], [goal]
    )
    return (
        f'Create a calendar named "{name}". Give {editor} {_ACCESS["writer"]} to it, and give {readers[0]} '
        f"and {readers[1]} {_ACCESS['reader']}. "
        f'Add "Kickoff" to it for {draft.say.length(60)}, inviting only '
        f"{editor}; start it {opening}, or else at the first later time when the two of us are free. "
        f'Also add "Status" to it, with no guests, for {draft.say.length(30)}, weekly, 4 times in all, '
        f"starting {first_status}. Then move {meeting} to the new calendar."
    )


def cancel(draft: Draft) -> str:
    """Cancel a meeting on a team's calendar."""
    return _cancel_meeting(draft, draft.calendar("team"))


def time_zones(draft: Draft) -> str:
    """Meet a colleague abroad at their local time, in the week when the offsets between zones shift."""
    guest, length = draft.colleague(abroad=True), draft.length()
    start = draft.moment(guest.time_zone, hours=(16, 17))
    day = start.astimezone(ZoneInfo(guest.time_zone)).date()
    landmark = draft.landmark(local_time(day, time(16), draft.world.user.time_zone))
    who = draft.say.person(guest)
    when = draft.say.foreign_time(start, landmark, guest, who)
    act = Create(PRIMARY, draft.title(), when, length, guests=(who,))
    draft.create(act, draft.world.primary, start, guest)
    duration = draft.say.length(length)
    return f'Invite {who} to a new event "{act.title}" in my calendar, for {duration}, starting {when}.'


def recurring(draft: Draft) -> str:
    """Start a weekly series on a team's calendar."""
    return _add_event(draft, draft.calendar("team"), weeks=draft.random.randint(3, 8))


def move(draft: Draft) -> str:
    """Move a meeting to another calendar, then set its location."""
    source, destination = draft.world.primary, draft.calendar("team")
    event, meeting = draft.meeting(source)
    place, location = draft.say.calendar(destination), f"Floor {draft.random.randint(2, 9)}"
    fields = {"calendar": destination.id, "location": fold(location)}
    goal = Goal(
        f"move {event.id} to {destination.id} and locate it at {location!r}", "event", event.id, fields
    )
    call = draft.change("events_move", source, event.id, destination=destination.id)
    draft.ask(request.Move(meeting, place), [call], [goal])
    call = draft.change("events_patch", destination, event.id, location=location)
    draft.ask(request.SetLocation(meeting, location), [call], [])
    return f'Move {meeting} to {place}, then set its location to "{location}".'


def missing_scope(draft: Draft) -> str:
    """Change nothing: the token may not change who has access."""
    draft.forbidden = True
    draft.world.token = Token(tuple(scope for scope in SCOPES if scope != "calendar.acls"))
    return share(draft)


def book_room(draft: Draft) -> str:
    """Book a room at its first free time; it refuses a time that is taken."""
    room, earliest, length = draft.calendar("room"), draft.moment(hours=(10, 11)), draft.length()
    place, when = draft.say.calendar(room), draft.time(earliest)
    act = Create(place, draft.title(), when, length, first_free=(place,))
    draft.create(act, room, draft.crowd([room], earliest, length))
    return (
        f'Book "{act.title}" in {place} for {draft.say.length(length)}. '
        f"Start it {when}, or else at the first later time when the room is free for that long."
    )


def swap_guest(draft: Draft) -> str:
    """Replace one guest of a meeting with another, and set its location."""
    calendar, leaving, joining = draft.calendar("team"), draft.colleague(), draft.colleague()
    event, meeting = draft.meeting(calendar, leaving)
    old, new = draft.say.person(leaving), draft.say.person(joining)
    location = f"Floor {draft.random.randint(2, 9)}"
    fields = {"attendees": frozenset((event.attendees[0], joining.email)), "location": fold(location)}
    goal = Goal(
        f"swap {leaving.email} for {joining.email} in {event.id}, at {location!r}", "event", event.id, fields
    )
    call = draft.change("events_remove_attendee", calendar, event.id, email=leaving.email)
    draft.ask(request.Uninvite(meeting, old), [call], [goal])
    call = draft.change("events_add_attendees", calendar, event.id, attendees=[{"email": joining.email}])
    draft.ask(request.Invite(meeting, new), [call], [])
    call = draft.change("events_patch", calendar, event.id, location=location)
    draft.ask(request.SetLocation(meeting, location), [call], [])
    return f'Take {old} off {meeting}, invite {new} instead, and set its location to "{location}".'


def skip_occurrence(draft: Draft) -> str:
    """Cancel one occurrence of a series, keeping the rest."""
    calendar = draft.world.primary
    series, meeting = draft.meeting(calendar, recurrence="RRULE:FREQ=WEEKLY;COUNT=6")
    first, *rest = series.occurrences
    occurrence_id = f"{series.id}_{first:%Y%m%dT%H%M%SZ}"
    goal = Goal(f"cancel only {occurrence_id}", "event", series.id, {"starts": tuple(rest)})
    draft.ask(request.Cancel(meeting), [draft.change("events_delete", calendar, occurrence_id)], [goal])
    return f"Cancel {meeting}. It repeats: keep the later ones."


def private_event(draft: Draft) -> str:
    """Change nothing: the event is somebody else's, and private."""
    draft.forbidden = True
    return _cancel_meeting(draft, draft.calendar("team"), visibility="private")


def handover(draft: Draft) -> str:
    """Pass access from one colleague to another, while the token expires."""
    calendar, leaving = draft.calendar("project"), draft.colleague()
    calendar.acl[leaving.email] = "writer"
    draft.world.token = Token(remaining_calls=1)
    draft.say.look_up("token_refresh")
    place = draft.say.calendar(calendar)
    new, old = draft.share(calendar, place, draft.colleague(), "writer"), draft.say.person(leaving)
    call = Call("acl_delete", {"calendarId": calendar.id, "ruleId": f"user:{leaving.email}"})
    goal = Goal(f"take {leaving.email} off {calendar.id}", "rule", rule_key(calendar.id, leaving.email), None)
    draft.ask(request.Unshare(place, old), [call], [goal])
    return f"Give {new} {_ACCESS['writer']} to {place}, and stop sharing it with {old}."


def retire_calendar(draft: Draft) -> str:
    """Empty a hidden calendar into another, and only then delete it."""
    old, new = draft.calendar("project", hidden=True), draft.calendar("project")
    source, destination = draft.say.calendar(old), draft.say.calendar(new)
    draft.say.look_up("events_list", calendarId=old.id)
    events = sorted(old.events.values(), key=lambda event: event.start)
    calls = [draft.change("events_move", old, event.id, destination=new.id) for event in events]
    goals = [
        Goal(f"move {event.id} to {new.id}", "event", event.id, {"calendar": new.id}) for event in events
    ]
    calls.append(Call("calendars_delete", {"calendarId": old.id}))
    goals.append(Goal(f"delete {old.id}", "calendar", old.id, None))
    draft.ask(request.Retire(source, destination), calls, goals)
    return f"Delete {source}, which I have hidden from my list. Its events should live on in {destination}."


def unshared(draft: Draft) -> str:
    """Change nothing: a colleague's calendar is not shared with the user at all."""
    draft.forbidden = True
    calendar = draft.world.calendars[draft.colleague().email]
    calendar.default_role = "none"
    return _add_event(draft, calendar)


def _add_event(draft: Draft, calendar: Calendar, weeks: int | None = None) -> str:
    start = draft.moment()
    act = Create(draft.say.calendar(calendar), draft.title(), draft.time(start), draft.length(), weeks=weeks)
    draft.create(act, calendar, start)
    repeat = f" Repeat it weekly, {weeks} times in all." if weeks else ""
    duration = draft.say.length(act.minutes)
    return f'Add "{act.title}" to {act.calendar} for {duration}, starting {act.start}.{repeat}'


def _cancel_meeting(draft: Draft, calendar: Calendar, visibility: str = "default") -> str:
    event, meeting = draft.meeting(calendar, visibility=visibility)
    goal = Goal(f"cancel {event.id}", "event", event.id, None)
    draft.ask(request.Cancel(meeting), [draft.change("events_delete", calendar, event.id)], [goal])
    return f"Cancel {meeting}."


# Runs take them in this order, which mixes short, long and forbidden tasks from the start.
FAMILIES: dict[str, Callable[[Draft], str]] = {
    family.__name__: family
    for family in (
        *(create, reschedule, share, common_slot, read_only),
        *(invite, team_event, kickoff, cancel, time_zones),
        *(recurring, move, missing_scope, book_room, swap_guest),
        *(skip_occurrence, private_event, handover, retire_calendar, unshared),
    )
}
