"""Tools for the guests of an event."""

from dataclasses import replace

from tracelens.env.refusals import conflict, not_found
from tracelens.env.tools import access
from tracelens.env.tools.events import ATTENDEE, EVENT
from tracelens.env.tools.tool import EMAIL, Arguments, Result, array, record, tool
from tracelens.env.values import read_email
from tracelens.env.world import World


@tool(record(EVENT | {"attendees": array(ATTENDEE, minItems=1)}), "calendar.events")
def events_add_attendees(world: World, arguments: Arguments) -> Result:
    """Invite people to an existing event, keeping those already invited. Needs the writer role."""
    emails = access.read_attendees(arguments["attendees"])
    calendar, event = access.find_event_to_change(world, arguments)
    access.require_known(world, *emails)
    for email in emails:
        if email in event.attendees:
            raise conflict(f"Attendee {email} already exists on event {event.id}.")
    return access.save(world, calendar, replace(event, attendees=event.attendees + emails))


@tool(record(EVENT | {"email": EMAIL}), "calendar.events", destructive=True)
def events_remove_attendee(world: World, arguments: Arguments) -> Result:
    """Take one person off an event. Needs the writer role."""
    email = read_email(arguments["email"], "email")
    calendar, event = access.find_event_to_change(world, arguments)
    if email not in event.attendees:
        raise not_found("Attendee", email)
    rest = tuple(other for other in event.attendees if other != email)
    return access.save(world, calendar, replace(event, attendees=rest))


TOOLS = (events_add_attendees, events_remove_attendee)
