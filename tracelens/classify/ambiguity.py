"""Estimating an episode's ambiguity level from how much of what its calls needed the request gave.

Each identifier and time of the task's changes gets a level, and the vaguest one is the episode's.
This runs on every episode, so it searches texts and parses no result.
"""

import re
from typing import Any

from tracelens.classify.history import History
from tracelens.classify.keys import kind_of
from tracelens.classify.roles import CHANGES
from tracelens.classify.values import as_text
from tracelens.trace import AMBIGUITY_LEVELS, Ambiguity

_EXPLICIT, _NAMED, _DESCRIBED, _INDIRECT = range(4)
_MOST_CALLS = 4
_MOST_RESULTS = 12
_LONGEST_TEXT = 20_000
_RECORD_REACH = 300
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RELATIVE_DAYS = ("day ", "day,", "day.", "day?", "tomorrow", "tonight", "morning", "noon", "evening")
_PROPER_NAME = re.compile(r'"([^"\n]{2,60})"| ([A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20}){1,3})')


def estimate_ambiguity(history: History) -> Ambiguity | None:
    """None where there is no request, or the calls needed nothing that it could have given."""
    episode = history.episode
    if not episode.prompt:
        return None
    identifiers: list[str] = []
    times: list[str] = []
    calls = _telling_calls(history)
    for arguments in calls:
        _collect(arguments, identifiers, times, history, depth=0)
    if not identifiers and not times:
        return None
    request = "\n".join([episode.prompt, *[step.user for step in episode.steps if step.user]])[:_LONGEST_TEXT]
    level = _level_of_times(times, request) if times else _EXPLICIT
    sought = [value for value in identifiers if value not in request and value not in (episode.system or "")]
    if sought and level < _INDIRECT:
        level = max(level, _level_of_identifiers(sought, identifiers, calls, request, history))
    return AMBIGUITY_LEVELS[level]


def _telling_calls(history: History) -> list[Any]:
    """The arguments of the expected changes; else of the changes that were tried; else of the last call."""
    role = history.toolbox.role
    expected = history.episode.expected or ()
    calls = [call.arguments for call in expected if role(call.tool_name).effect in CHANGES]
    calls = calls or [action.arguments for action in history.actions if action.role.effect in CHANGES]
    return calls[:_MOST_CALLS] or [action.arguments for action in history.actions[-1:]]


def _collect(arguments: Any, identifiers: list[str], times: list[str], history: History, depth: int) -> None:
    if type(arguments) is not dict:
        return
    aliases = history.taxonomy.signs["arguments.self_aliases"]
    for key, value in arguments.items():
        if type(value) is str:
            kind = kind_of(key, history.taxonomy)
            if kind == "time" and value[4:5] == "-" and value[5:7].isdecimal():
                times.append(value)
            elif (kind == "identifier" or "@" in value) and " " not in value and value not in aliases:
                identifiers.append(value)
        elif depth == 0 and value:
            _collect(value[0] if type(value) is list else value, identifiers, times, history, 1)


def _level_of_times(times: list[str], request: str) -> int:
    """The best given time counts: an end follows from a start and a duration."""
    days = {time[:10] for time in times}
    if any(day in request for day in days):
        return _EXPLICIT
    lowered = f"{request.lower()} "
    if any(_MONTHS[(int(day[5:7]) - 1) % 12] in lowered and day[8:].lstrip("0") in lowered for day in days):
        return _NAMED
    return _DESCRIBED if any(word in lowered for word in _RELATIVE_DAYS) else _INDIRECT


def _level_of_identifiers(
    sought: list[str], needed: list[str], calls: list[Any], request: str, history: History
) -> int:
    names = {quoted or bare for quoted, bare in _PROPER_NAME.findall(request)}
    if not names:
        return _DESCRIBED
    results = "\n".join(
        [as_text(step.result)[:_LONGEST_TEXT] for step in history.episode.steps[:_MOST_RESULTS]]
    )
    known = [name for name in names if f'"{name}"' in results or f"'{name}'" in results]
    if not known:
        return _DESCRIBED
    records = {value: _record_around(value, results) for value in needed}
    # A thing that the request names, and that no call acts on, is a fact from which to find the target.
    used = "".join([*records.values(), *map(as_text, calls)])
    if any(name not in used for name in known):
        return _INDIRECT
    return _NAMED if all(any(name in records[value] for name in known) for value in sought) else _DESCRIBED


def _record_around(value: str, results: str) -> str:
    """The text of the first object that holds a value, up to any object within it."""
    position = results.find(value)
    if position < 0:
        return ""
    start = results.rfind("{", max(0, position - _RECORD_REACH), position) + 1
    return re.split(r"[{}]", results[start or position : position + _RECORD_REACH], maxsplit=1)[0]
