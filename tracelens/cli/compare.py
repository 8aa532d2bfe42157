"""`tracelens compare`: paired differences, and the regression gate."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from tracelens.cli.answering import (
    Format,
    FormatOption,
    LevelFilter,
    ModelFilter,
    RunFilter,
    SourceFilter,
    figures,
    narrowed,
)
from tracelens.cli.app import DEFAULT_DATABASE, DatabaseOption, app
from tracelens.cli.terminal import cell, console, print_json, warn
from tracelens.errors import InputError

if TYPE_CHECKING:
    from tracelens.analysis.comparison import Comparison

_VERDICT_STYLES = {"better": "bold green", "worse": "bold red", "within noise": "dim"}


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline: a model, a run, or SETTING=VALUE.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The candidate.")],
    db: DatabaseOption = DEFAULT_DATABASE,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Exit 1 if B is worse by more than this (0.02 is 2 points), beyond noise."
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to gate on: success (the default), failures, or a category."),
    ] = None,
    model: ModelFilter = None,
    ambiguity: LevelFilter = None,
    source: SourceFilter = None,
    run: RunFilter = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Compare two models, runs or settings on the tasks that both did.

    \b
    Examples:
      tracelens compare feedback=opaque feedback=structured
      tracelens compare main my-branch --threshold 0.02
    """
    if metric and threshold is None:
        raise InputError("--metric chooses what the gate looks at; give --threshold too")
    gated = metric or "success"
    result = narrowed(db, model, ambiguity, source, run).compare(a, b)
    regressed = threshold is not None and result.regressed(threshold, gated)
    if output_format is Format.JSON:
        sides = {"side_a": asdict(result.a), "side_b": asdict(result.b), "paired_on": result.paired_on}
        print_json(
            [
                row
                | {"regressed": regressed if threshold is not None and row["metric"] == gated else None}
                | sides
                for row in result.differences.to_dicts()
            ]
        )
    else:
        _print_table(result)
    if threshold is not None:
        warn(_gate_line(result, gated, threshold, regressed))
    if regressed:
        raise typer.Exit(1)


def _print_table(result: "Comparison") -> None:
    from tracelens.analysis import labels
    from tracelens.analysis.labels import count, percent, points
    from tracelens.analysis.resampling import FEWEST_TASKS

    out = console()
    for letter, side in (("A", result.a), ("B", result.b)):
        aside = {
            "unpaired": side.unpaired,
            "in an outage": side.outages,
            "with no outcome": side.unknown_outcomes,
        }
        notes = ", ".join(f"{number:,} {reason}" for reason, number in aside.items() if number)
        out.print(
            cell(f"{letter}  {side.name}", "bold")
            + cell(f"  {count(side.episodes, 'episode')}{notes and f' ({notes})'}")
        )
    rows = [
        row
        for row in result.differences.to_dicts()
        if row["a"] or row["b"] or row["metric"] in ("success", "failures")
    ]
    table = figures(
        f"B less A, in points, paired on {labels.listed(result.paired_on)}",
        ("", "tasks", "A", "B", "B − A", "95% interval", ""),
        (
            (
                labels.metric(row["metric"]),
                f"{'*' if row['too_few'] else ''}{row['tasks']:,}",
                percent(row["a"], 1),
                percent(row["b"], 1),
                points(row["difference"], 1, "+"),
                f"{points(row['low'], 1, '+')} to {points(row['high'], 1, '+')}",
                cell(row["verdict"], _VERDICT_STYLES[row["verdict"]]),
            )
            for row in rows
        ),
    )
    table.collapse_padding = True
    table.columns[-1].justify = "left"
    out.print()
    out.print(table)
    if any(row["too_few"] for row in rows):
        out.print(cell(f"* Fewer than {FEWEST_TASKS} tasks: too few to rely on.", "dim"))
    if result.a.scripted or result.b.scripted:
        out.print(cell(labels.SCRIPTED_NOTE, "dim"))


def _gate_line(result: "Comparison", metric: str, threshold: float, regressed: bool) -> str:
    from tracelens.analysis import labels

    row = result.differences.filter(metric=metric).row(0, named=True)
    loss = -row["difference"] if metric == "success" else row["difference"]
    change = f"B is {labels.points(loss, 1)} points worse on {labels.metric(metric)}"
    limit = f"the threshold of {100 * threshold:g}"
    if regressed:
        return f"Gate failed: {change}, beyond noise and {limit}."
    reason = f"{change}, within {'noise' if row['verdict'] == 'within noise' else limit}"
    few = (
        f" Only {labels.count(row['tasks'], 'task')}: too few to show a regression reliably."
        if row["too_few"]
        else ""
    )
    return f"Gate passed: {reason if loss > 0 else f'B is no worse on {labels.metric(metric)}'}.{few}"
