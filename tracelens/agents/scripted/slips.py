"""Faults, and the slips that spoil the shape or the spelling of a call that was rightly meant."""

import json
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, Literal

from tracelens.diagnosis import Category

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    """Something wrong with a call, known because the script put it there."""

    mistake: str
    category: Category
    subtype: str
    statuses: tuple[int, ...] = (400,)
    """The statuses with which the environment reports it."""
    also: tuple[Category, ...] = ()
    way_out: Literal["rethink", "refresh", "ignore", "none"] = "rethink"


def garble(tool_name: str, arguments: Arguments, habits: Container[str]) -> tuple[str, Any, list[Fault]]:
    """The call as the agent writes it, and its faults in the order that the environment checks them."""
    faults = []
    for mistake, (subtype, respell) in _SPELLINGS.items():
        if mistake in habits and (spoiled := _respelled(arguments, respell)) != arguments:
            arguments = spoiled
            faults.append(Fault(mistake, "format", subtype))
    if "made_up_tool" in habits and tool_name in _MADE_UP_TOOLS:
        return _MADE_UP_TOOLS[tool_name], arguments, [Fault("made_up_tool", "schema", "unknown_tool", (404,))]
    for mistake, (subtype, tool_names, reshape) in _SHAPES.items():
        if mistake in habits and tool_name in tool_names and (reshaped := reshape(arguments)) != arguments:
            return tool_name, reshaped, [Fault(mistake, "schema", subtype), *faults]
    return tool_name, arguments, faults


def _respelled(value: Any, respell: Callable[[str, str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _respelled(item, respell, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_respelled(item, respell, key) for item in value]
    return respell(key, value) if isinstance(value, str) else value


def _spoken_time(key: str, text: str) -> str:
    return f"{text[5:7]}/{text[8:10]}/{text[:4]} {text[11:16]}" if key == "dateTime" else text


def _no_offset(key: str, text: str) -> str:
    return text[:19] if key in ("dateTime", "timeMin", "timeMax") else text


def _zone_nickname(key: str, text: str) -> str:
    nicknames = {"America/New_York": "Eastern Time", "America/Chicago": "CDT"}
    return nicknames.get(text, "Pacific Time") if key == "timeZone" else text


def _rule_in_words(key: str, text: str) -> str:
    return f"weekly, {text.rpartition('=')[2]} times" if key == "recurrence" else text


def _flat_start(arguments: Arguments) -> Arguments:
    return arguments | {edge: arguments[edge]["dateTime"] for edge in ("start", "end") if edge in arguments}


def _missing_end(arguments: Arguments) -> Arguments:
    return {key: value for key, value in arguments.items() if key != "end"}


def _title_for_summary(arguments: Arguments) -> Arguments:
    return {"title" if key == "summary" else key: value for key, value in arguments.items()}


def _wrapped_body(arguments: Arguments) -> Arguments:
    outer = {key: value for key, value in arguments.items() if key.endswith("Id")}
    return outer | {"body": {key: value for key, value in arguments.items() if key not in outer}}


def _bare_attendees(arguments: Arguments) -> Arguments:
    guests = [guest["email"] for guest in arguments.get("attendees", ())]
    return arguments | {"attendees": guests} if guests else arguments


def _made_up_role(arguments: Arguments) -> Arguments:
    return arguments | {"role": "editor" if arguments["role"] == "writer" else "viewer"}


def _broken_json(arguments: Arguments) -> str:
    return json.dumps(arguments)[:-1]


_MADE_UP_TOOLS = {
    "events_insert": "create_event",
    "events_patch": "events_update",
    "acl_insert": "share_calendar",
}
_SPELLINGS = {
    "spoken_time": ("datetime", _spoken_time),
    "no_offset": ("missing_offset", _no_offset),
    "zone_nickname": ("timezone", _zone_nickname),
    "rule_in_words": ("recurrence", _rule_in_words),
}
_SHAPES: dict[str, tuple[str, tuple[str, ...], Callable[[Arguments], Any]]] = {
    "broken_json": ("unparseable_arguments", ("events_insert", "events_patch", "acl_insert"), _broken_json),
    "wrapped_body": ("wrong_nesting", ("events_insert", "events_patch", "acl_insert"), _wrapped_body),
    "flat_start": ("wrong_type", ("events_insert", "events_patch"), _flat_start),
    "missing_end": ("missing_field", ("events_insert",), _missing_end),
    "title_for_summary": ("missing_field", ("events_insert", "calendars_insert"), _title_for_summary),
    "bare_attendees": ("wrong_type", ("events_insert", "events_add_attendees"), _bare_attendees),
    "made_up_role": ("invalid_enum", ("acl_insert",), _made_up_role),
}
