"""Charts of failed episodes."""

from collections import Counter
from typing import get_args

import polars as pl

from tracelens.analysis import labels
from tracelens.analysis.answers import CAUSES
from tracelens.charts import style
from tracelens.charts.failures import share_bars
from tracelens.charts.style import Chart
from tracelens.diagnosis import CATEGORIES, Pattern

NO_FAILED_EPISODES = "No episode is known to have failed."
_MOST_MODES = 5


def episode_causes(frame: pl.DataFrame) -> Chart:
    """What decided each model's failed episodes."""
    heading = "Why episodes failed"
    data = style.rows(frame)
    if not data:
        return style.empty(heading, NO_FAILED_EPISODES)
    colours = style.colour("cause", style.COLOURS, style.present(data, "cause", CAUSES))
    chart = share_bars(data, "model", "episodes", colours, "Share of failed episodes")
    note = "The category of the first failure never made good; incomplete if a change was never tried."
    return chart.properties(title=style.title(heading, note, data=data))


def episode_patterns(frame: pl.DataFrame) -> Chart:
    """How often each pattern shows in each model's failed episodes."""
    heading = "Patterns in failed episodes"
    data = [row | {"pattern": labels.words(row["pattern"])} for row in style.rows(frame)]
    if not data:
        return style.empty(heading, "No failed episode shows a pattern.")
    chart = style.heatmap(
        data,
        style.Dimension("pattern", [labels.words(pattern) for pattern in get_args(Pattern)]),
        style.Dimension("model", style.present(data, "model")),
        "share",
        ".0%",
        style.tooltips(data, "model", "pattern", "episodes", "share"),
    )
    note = "Share of the model's failed episodes. One episode can show several."
    return chart.properties(title=style.title(heading, note, data=data))


def failure_modes(frame: pl.DataFrame) -> Chart:
    """How many different things went wrong in a failed episode."""
    heading = "Failure modes per failed episode"
    columns = [*map(str, range(_MOST_MODES)), f"{_MOST_MODES} or more"]
    capped = frame.group_by("model", pl.col("modes").clip(upper_bound=_MOST_MODES), maintain_order=True).sum()
    data = [row | {"modes": columns[row["modes"]]} for row in style.rows(capped)]
    if not data:
        return style.empty(heading, NO_FAILED_EPISODES)
    chart = style.heatmap(
        data,
        style.Dimension("modes", columns, "Different subtypes of failure in the episode"),
        style.Dimension("model", style.present(data, "model")),
        "share",
        ".0%",
        style.tooltips(data, "model", "modes", "episodes", "share"),
    )
    note = "Share of the model's failed episodes."
    return chart.properties(title=style.title(heading, note, data=data))


def cascades(frame: pl.DataFrame) -> Chart:
    """Which failures lead to which, over all models."""
    heading = "Cascades"
    found = style.rows(frame)
    totals: Counter[tuple[str, str]] = Counter()
    for row in found:
        totals[row["from_category"], row["to_category"]] += row["failures"]
    data = [{"earlier": one, "later": other, "failures": count} for (one, other), count in totals.items()]
    if not data:
        return style.empty(heading, "No failure followed from an earlier one.")
    chart = style.heatmap(
        data,
        style.Dimension("later", style.present(data, "later", CATEGORIES), "Later failure"),
        style.Dimension("earlier", style.present(data, "earlier", CATEGORIES), "Earlier failure"),
        "failures",
        ",",
        style.tooltips(data, "earlier", "later", "failures"),
    )
    note = "Failures that followed from an earlier one, by the category of each."
    return chart.properties(title=style.title(heading, note, data=found))
