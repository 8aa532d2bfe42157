"""The tables of `tracelens summary`, laid out for 80 columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from tracelens.analysis import labels
from tracelens.analysis.answers import CAUSES
from tracelens.analysis.findings import left_out
from tracelens.analysis.labels import count, percent, points
from tracelens.analysis.resampling import FEWEST_TASKS
from tracelens.cli.answering import figures
from tracelens.cli.terminal import cell
from tracelens.diagnosis import CATEGORIES

Row = dict[str, Any]

_SHOWN_K = (1, 2, 3, 4, 8, 16)


def blocks(tables: Mapping[str, pl.DataFrame]) -> Iterator[RenderableType]:
    rows = {name: frame.to_dicts() for name, frame in tables.items()}
    if not rows["overview"]:
        yield cell("No episodes.")
        return
    notes = left_out(tables["overview"])
    if any(row["scripted"] for row in rows["overview"]):
        notes.append(labels.SCRIPTED_NOTE)
    yield _with_notes(_models(rows["overview"]), rows["overview"], notes)

    if not any(row["agent_failures"] for row in rows["overview"]):
        yield cell("No step failed through the agent's fault.")
    else:
        by_model = [(labels.model(row["model"]), row) for row in rows["failures_by_model"]]
        yield _counts("The agent's failed steps, by model", "model", by_model, "category", "agent_failures")
        if any(row["ambiguity"] for row in rows["failures_by_ambiguity"]):
            by_level = [(_level(row), row) for row in rows["failures_by_ambiguity"]]
            yield _counts(
                "The agent's failed steps, by ambiguity level",
                "level",
                by_level,
                "category",
                "agent_failures",
            )
    if rows["episode_causes"]:
        yield _causes(rows["episode_causes"])
    if any(row["ambiguity"] for row in rows["success_by_ambiguity"]):
        yield _levels(rows["success_by_ambiguity"], rows["ambiguity_gap"])
    if any(row["k"] > 1 for row in rows["reliability"]):
        yield _reliability(rows["reliability"])
    if rows["fix_first"]:
        yield _fixes(rows["fix_first"])


def _with_notes(table: Table, rows: Sequence[Row], notes: Sequence[str]) -> Group:
    few = [f"* Fewer than {FEWEST_TASKS} tasks: too few to rely on."] * any(row["too_few"] for row in rows)
    return Group(table, *(cell(note, "dim") for note in (*few, *notes)))


def _level(row: Row) -> str:
    return labels.level(row["ambiguity"], row["ambiguity_inferred"])


def _tasks(row: Row) -> str:
    return f"{'*' if row['too_few'] else ''}{row['tasks']:,}"


def _success(row: Row) -> Text:
    if row["success_rate"] is None:
        return cell("–")
    interval = f"({points(row['low'])}–{points(row['high'])})"
    return Text.assemble(percent(row["success_rate"]), (f" {interval:>9}", "dim"))


def _models(rows: list[Row]) -> Table:
    return figures(
        "Models",
        ("model", "episodes", "tasks", "success (95%)", "steps", "failing"),
        (
            (
                labels.model(row["model"]),
                f"{row['episodes']:,}",
                _tasks(row),
                _success(row),
                f"{row['steps']:,}",
                percent(row["failure_rate"], 1),
            )
            for row in rows
        ),
    )


def _counts(title: str, name: str, rows: list[tuple[str, Row]], column: str, value: str) -> Table:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, row in rows:
        counts[label][row[column]] += row[value]
    shown = [category for category in CATEGORIES if any(found[category] for found in counts.values())]
    table = figures(
        title,
        (name, *shown),
        (
            (label, *(cell(f"{found[one]:,}", _emphasis(found, one)) for one in shown))
            for label, found in counts.items()
        ),
    )
    table.collapse_padding = True
    return table


def _emphasis(counts: Counter[str], key: str) -> str:
    return "dim" if not counts[key] else "bold" if counts[key] == max(counts.values()) else ""


def _causes(rows: list[Row]) -> Table:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        counts[labels.model(row["model"])][row["cause"] or CAUSES[-1]] += row["episodes"]
    table = figures("Why episodes failed", ("model", "failed"), ())
    table.add_column("commonest causes")
    for model, causes in counts.items():
        shares = (f"{cause} {percent(number / causes.total())}" for cause, number in causes.most_common(3))
        table.add_row(cell(model), f"{causes.total():,}", cell(", ".join(shares)))
    return table


def _levels(rows: list[Row], gaps: list[Row]) -> Group:
    gap_of = {(gap["model"], gap["ambiguity"]): gap for gap in gaps}

    def loss(row: Row) -> Text:
        gap = None if row["ambiguity_inferred"] else gap_of.get((row["model"], row["ambiguity"]))
        if gap is None:
            return cell("")
        interval = f"({points(gap['low'])} to {points(gap['high'])}){'*' if gap['too_few'] else ''}"
        return Text.assemble(
            (points(gap["gap"]), "bold" if gap["low"] > 0 else ""), (f" {interval:>11}", "dim")
        )

    table = figures(
        "Success by ambiguity level",
        ("model", "level", "tasks", "success (95%)", *(["points lost"] if gaps else [])),
        (
            (
                labels.model(row["model"]) if place == 0 or rows[place - 1]["model"] != row["model"] else "",
                _level(row),
                _tasks(row),
                _success(row),
                *([loss(row)] if gaps else []),
            )
            for place, row in enumerate(rows)
        ),
        names=2,
    )
    table.collapse_padding = True
    notes = ["Points are lost against the model's clearest level, on the same tasks."] if gaps else []
    return _with_notes(table, rows + gaps, notes)


def _reliability(rows: list[Row]) -> Group:
    repeated = {row["model"] for row in rows if row["k"] > 1}
    rows = [row | {"too_few": row["tasks"] < FEWEST_TASKS} for row in rows if row["model"] in repeated]
    chances: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        chances[labels.model(row["model"])][row["k"]] = (
            f"{'*' if row['too_few'] else ''}{row['pass_hat_k']:.3f}"
        )
    most = max(row["k"] for row in rows)
    shown = sorted({*(k for k in _SHOWN_K if k <= most), min(most, _SHOWN_K[-1])})[-len(_SHOWN_K) :]
    table = figures(
        "The chance that k trials of a task all succeed",
        ("model", *(f"pass^{k}" for k in shown)),
        ((model, *(found.get(k, "") for k in shown)) for model, found in chances.items()),
    )
    table.collapse_padding = True
    return _with_notes(table, [row for row in rows if row["k"] in shown], [])


def _fixes(rows: list[Row]) -> Group:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right")
    grid.add_column(overflow="fold")
    for row in rows:
        place = labels.shortened(".".join(filter(None, (row["tool_name"], row["field"]))), 120)
        decided, failures = (
            count(row["decided_episodes"], "failed episode"),
            count(row["failures"], "failure"),
        )
        weight = f"Decided {decided}; {failures}."
        if row["blame"] != "agent":
            weight += f" Blame: {row['blame']}."
        if row["prevention"] in labels.PREVENTIONS:
            weight += f" Prevented by {labels.PREVENTIONS[row['prevention']]}."
        example = row["examples"][0]
        grid.add_row(
            f"{row['rank']}.", cell(f"{row['category']}, {labels.words(row['subtype'])}: {place}", "bold")
        )
        grid.add_row("", cell(weight))
        grid.add_row("", cell(row["remedy"]))
        grid.add_row("", cell(f"Example: {example['evidence']}", "dim"))
        grid.add_row("", cell(f"tracelens show {example['episode_key']}", "dim"))
    return Group(cell("Fix first", "bold"), grid)
