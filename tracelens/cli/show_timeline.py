"""The timeline that `tracelens show` prints. Marks are characters, so that they survive a pipe."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from tracelens.analysis import labels
from tracelens.analysis.timeline import as_text, marked_arguments
from tracelens.cli.terminal import cell

_LONGEST_TEXT, _LONGEST_VALUE = 600, 200
_OUTCOME_STYLES = {"succeeded": "bold green", "failed": "bold red"}


def render(episode: dict[str, Any], *, full: bool) -> Group:
    outcome = labels.outcome(episode)
    level = labels.level(episode["ambiguity"], episode["ambiguity_inferred"])
    heading = Text("  ").join(
        [
            cell(episode["episode_id"], "bold"),
            cell(outcome, _OUTCOME_STYLES.get(outcome, "bold")),
            cell(labels.model(episode["model"])),
            cell(level),
        ]
    )
    grid = Table.grid(padding=(0, 2))
    grid.add_column(justify="right", no_wrap=True)
    grid.add_column(overflow="fold")
    for margin, text in _lines(episode, full):
        grid.add_row(margin, text)
    return Group(heading, cell(" · ".join(map(" ".join, labels.facts(episode))), "dim"), grid)


def _lines(episode: dict[str, Any], full: bool) -> Iterator[tuple[Text, Text]]:
    def cut(value: Any, length: int = _LONGEST_TEXT) -> str:
        return as_text(value) if full else labels.shortened(as_text(value), length)

    def said(who: str, text: str | None) -> Iterator[tuple[Text, Text]]:
        if text:
            yield cell(""), cell("")
            yield cell(who, "cyan"), Text("\n").join(map(cell, cut(text).split("\n")))

    if episode["cause"]:
        yield from said("cause", ": ".join(filter(None, (episode["cause"], episode["cause_evidence"]))))
    if episode["patterns"]:
        yield cell("patterns", "cyan"), cell(", ".join(map(labels.words, episode["patterns"])))
    yield from said("user", episode["prompt"])
    for step in episode["steps"]:
        yield from said("user", step["user_message"])
        failure = step["failure"]
        yield cell(""), cell("")
        yield (
            cell(f"{'✗ ' if failure else ''}{step['step_index']}", "bold red" if failure else "bold"),
            cell(cut(step["tool_name"]), "bold"),
        )
        for argument in marked_arguments(step):
            length = _LONGEST_TEXT if argument.offending else _LONGEST_VALUE
            value = "(not sent)" if argument.value is None else cut(argument.value, length)
            line = f"{cut(argument.path)}: {value}" if argument.path else value
            yield (
                (cell("▶", "bold yellow"), cell(line, "bold yellow"))
                if argument.offending
                else (cell(""), cell(line))
            )
        result = (
            "(no answer)"
            if step["result"] is None
            else cut(step["result"], _LONGEST_TEXT if failure else _LONGEST_VALUE)
        )
        yield cell("→", "dim"), cell(result, "dim")
        if failure:
            yield from _finding(failure, decisive=step["step_index"] == episode["decisive_step"])
    yield from said("agent", episode["answer"])


def _finding(failure: dict[str, Any], *, decisive: bool) -> Iterator[tuple[Text, Text]]:
    marks = [name for name, holds in (("silent", failure["silent"]), ("decisive", decisive)) if holds]
    kind = f"{failure['category']}, {labels.words(failure['subtype'])}" + (
        f" ({', '.join(marks)})" if marks else ""
    )
    unnamed = [
        f"step {index}" for index in failure["evidence_steps"] if f"step {index}" not in failure["evidence"]
    ]
    repaired_at, caused_by = failure["repaired_at"], failure["caused_by"]
    notes = (
        labels.recovery(failure) if repaired_at is None else f"repaired at step {repaired_at}",
        caused_by is not None and f"follows from step {caused_by}",
        failure["blame"] != "agent" and f"blame: {failure['blame']}",
        failure["prevention"] in labels.PREVENTIONS
        and f"prevented by {labels.PREVENTIONS[failure['prevention']]}",
        f"decided by {labels.DECIDERS.get(failure['decided_by'])} ({failure['rule']})",
        f"confidence {failure['confidence']:.2f}",
    )
    yield cell("failure", "red"), cell(kind, "bold red")
    yield (
        cell("evidence", "red"),
        cell(failure["evidence"] + (f" (see {', '.join(unnamed)})" if unnamed else "")),
    )
    for fault in failure["secondary"]:
        yield cell("also", "red"), cell(fault)
    yield cell("remedy", "red"), cell(failure["remedy"])
    yield cell(""), cell(" · ".join(note for note in notes if note), "dim")
