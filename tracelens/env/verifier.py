"""Judges an episode by the state it leaves, whichever calls led there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tracelens.env.world import Event, World

Kind = Literal["calendar", "event", "rule"]
Fields = dict[str, Any]
Snapshot = dict[tuple[Kind, str], Fields]

# What a new event must have unless its goal says otherwise. Its description and location are free.
_NEW_EVENT: Fields = {"attendees": frozenset(), "visibility": "default"}


@dataclass(frozen=True)
class Goal:
    """One change that a task asks for."""

    description: str
    kind: Kind
    key: str | None
    """None for an event that is yet to be created."""
    fields: Fields | None
    """The fields that change, with their new values; None for a removal."""


@dataclass(frozen=True)
class Verdict:
    """How the final state compares with what the task asked for."""

    success: bool
    reward: float
    """The share of the requested changes that were made; 0 after any unwanted change."""
    missing: tuple[str, ...]
    unwanted: tuple[str, ...]


def fold(text: str) -> str:
    return " ".join(text.casefold().split())


def new_calendar_key(summary: str) -> str:
    """A calendar that the agent creates has no id until then, so it goes by its name."""
    return f"new:{fold(summary)}"


def rule_key(calendar_key: str, email: str) -> str:
    return f"{email} on {calendar_key}"


def snapshot(world: World, before: Snapshot | None = None) -> Snapshot:
    """Everything that counts as a change, in a form in which equal meanings are equal values."""
    state: Snapshot = {}
    for calendar in world.calendars.values():
        is_old = before is None or ("calendar", calendar.id) in before
        key = calendar.id if is_old else new_calendar_key(calendar.summary)
        if ("calendar", key) in state:
            key = calendar.id
        state["calendar", key] = {"summary": fold(calendar.summary)}
        for email, role in calendar.acl.items():
            if email != world.user.email and not role == calendar.default_role == "none":
                state["rule", rule_key(key, email)] = {"role": role}
        for event in calendar.events.values():
            state["event", event.id] = _event_fields(world, key, event)
    return state


def verify(goals: Sequence[Goal], before: Snapshot, world: World) -> Verdict:
    after = snapshot(world, before)
    missing = list(goals)
    unwanted = []
    for kind, key in before | after:
        old, new = before.get((kind, key)), after.get((kind, key))
        if old == new:
            continue
        goal = next((goal for goal in missing if goal.kind == kind and _meets(goal, key, old, new)), None)
        if goal:
            missing.remove(goal)
        elif not any(goal.key == key and _is_half_done(goal, old, new) for goal in missing):
            unwanted.append(_describe(kind, key, old, new))
    share = 1 - len(missing) / len(goals) if goals else 1.0
    return Verdict(
        success=not missing and not unwanted,
        reward=0.0 if unwanted else round(share, 4),
        missing=tuple(goal.description for goal in missing),
        unwanted=tuple(unwanted),
    )


def _event_fields(world: World, calendar_key: str, event: Event) -> Fields:
    return {
        "calendar": calendar_key,
        "summary": fold(event.summary),
        "starts": event.occurrences if event.recurrence else (event.start,),
        "length": event.end - event.start,
        # Whether organisers list themselves is a matter of taste.
        "attendees": frozenset(event.attendees) - {world.user.email},
        "description": event.description,
        "location": fold(event.location),
        "visibility": event.visibility,
    }


def _meets(goal: Goal, key: str, old: Fields | None, new: Fields | None) -> bool:
    if goal.fields is None or new is None:
        return goal.key == key and goal.fields is None and new is None
    if goal.key is None:
        return old is None and (_NEW_EVENT | goal.fields).items() <= new.items()
    return goal.key == key and new == (old or {}) | goal.fields


def _is_half_done(goal: Goal, old: Fields | None, new: Fields | None) -> bool:
    """Whether all that changed was asked for, though more was asked."""
    if goal.fields is None or old is None or new is None:
        return False
    wanted = old | goal.fields
    return all(
        old[name] ^ value <= old[name] ^ wanted[name]
        if isinstance(value, frozenset)
        else value in (old[name], wanted[name])
        for name, value in new.items()
    )


def _describe(kind: Kind, key: str, old: Fields | None, new: Fields | None) -> str:
    if old is None or new is None:
        return f"{'created' if old is None else 'deleted'} {kind} {key}"
    return f"changed {', '.join(name for name in new if new[name] != old[name])} of {kind} {key}"
