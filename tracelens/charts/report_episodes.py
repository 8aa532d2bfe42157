"""The episodes that the report lists, cut to a size that can be sent by mail."""

from pathlib import PurePath
from typing import Any

from tracelens.analysis import labels
from tracelens.analysis.scope import Scope
from tracelens.analysis.timeline import as_text, marked_arguments, timelines
from tracelens.charts.style import as_key

_LONGEST_TEXT, _LONGEST_RESULT, _LONGEST_VALUE = 1500, 500, 300
_MOST_STEPS, _MOST_ARGUMENTS = 60, 24
_FAILED = "outage IS NULL AND coalesce(NOT success, failure_count > 0)"
_FAILURE_KEYS = (
    "category", "subtype", "silent", "confidence", "evidence", "evidence_steps", "remedy", "blame", "rule",
    "secondary", "caused_by", "repaired_at",
)  # fmt: skip


def listed_episodes(scope: Scope, most: int, first: list[str]) -> tuple[list[dict[str, Any]], int]:
    """Up to `most` episodes, and how many have failed in all.

    After those in `first`, they are dealt in turn from each model, level and cause, so that rare kinds show.
    An episode with no known outcome is listed if a step of it failed.
    """
    dealt = scope.rows(
        f"""
        SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS turn
        FROM (
            SELECT min(episode_key, {max(1, min(most, 999_999))}) AS keys
            FROM episodes WHERE {_FAILED} GROUP BY model, ambiguity, cause
        )
        ORDER BY turn, key
        LIMIT ?
        """,
        [most],
    )
    keys = list(dict.fromkeys([*first, *(row["key"] for row in dealt)]))[:most]
    [total] = scope.rows(f"SELECT count(*) AS failed FROM episodes WHERE {_FAILED}")
    return [_episode(episode) for episode in timelines(scope, keys)], total["failed"]


def _episode(episode: dict[str, Any]) -> dict[str, Any]:
    failed = episode["failure_count"] > 0 if episode["success"] is None else not episode["success"]
    return {
        "key": episode["episode_key"],
        "id": episode["episode_id"],
        "model": as_key(labels.model(episode["model"])),
        "level": labels.level(episode["ambiguity"], episode["ambiguity_inferred"]),
        "failed": failed and episode["outage"] is None,
        "outcome": labels.outcome(episode),
        "facts": labels.facts(episode | {"source": PurePath(episode["source"]).name}),
        "patterns": [labels.words(pattern) for pattern in episode["patterns"]],
        **{name: episode[name] for name in ("cause", "cause_evidence", "decisive_step", "step_count")},
        **{name: _cut(episode[name], _LONGEST_TEXT) for name in ("prompt", "answer")},
        "categories": sorted({step["failure"]["category"] for step in episode["steps"] if step["failure"]}),
        "steps": [_step(step) for step in _telling_steps(episode)],
    }


def _telling_steps(episode: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a long episode: the decisive step, the failures with the steps that they cite, then the opening."""
    steps = {step["step_index"]: step for step in episode["steps"]}
    failures = [step["failure"] for step in steps.values() if step["failure"]]
    failures.sort(key=lambda failure: failure["step_index"] != episode["decisive_step"])
    cited = [
        index
        for failure in failures
        for index in (
            failure["step_index"],
            *failure["evidence_steps"],
            failure["caused_by"],
            failure["repaired_at"],
        )
        if index in steps
    ]
    return [steps[index] for index in sorted(list(dict.fromkeys([*cited, *steps]))[:_MOST_STEPS])]


def _step(step: dict[str, Any]) -> dict[str, Any]:
    arguments, failure = marked_arguments(step), step["failure"]
    kept = set(sorted(arguments, key=lambda argument: not argument.offending)[:_MOST_ARGUMENTS])
    return {
        "index": step["step_index"],
        "tool": _cut(step["tool_name"], _LONGEST_VALUE),
        "user": _cut(step["user_message"], _LONGEST_TEXT),
        "arguments": [
            [
                _cut(one.path, _LONGEST_VALUE),
                _cut(one.value, _LONGEST_TEXT if failure else _LONGEST_VALUE),
                one.offending,
            ]
            for one in arguments
            if one in kept
        ],
        "more_arguments": max(0, len(arguments) - _MOST_ARGUMENTS),
        "result": _cut(step["result"], _LONGEST_TEXT if failure else _LONGEST_RESULT),
        "failure": failure
        and {name: failure[name] for name in _FAILURE_KEYS}
        | {
            "recovery": labels.recovery(failure),
            "prevention": labels.PREVENTIONS.get(failure["prevention"]),
            "decided_by": labels.DECIDERS.get(failure["decided_by"], failure["decided_by"]),
        },
    }


def _cut(value: Any, length: int) -> str | None:
    return None if value is None else labels.shortened(as_text(value), length)
