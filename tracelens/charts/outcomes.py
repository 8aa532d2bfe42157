"""Charts of success, with intervals."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from tracelens.analysis import labels
from tracelens.analysis.comparison import Comparison
from tracelens.analysis.resampling import FEWEST_TASKS
from tracelens.charts import style
from tracelens.charts.style import Chart, Row

NO_OUTCOMES = "No episode has a known outcome."
_NOTE_WIDTH = 96
_MOST_TRIALS = 16
_CURVES = {"pass_hat_k": "pass^k: all k trials succeed", "pass_at_k": "pass@k: at least one does"}
_RATE_TIPS = ("success_rate", "low", "high", "successes", "episodes", "tasks")


def success(frame: pl.DataFrame) -> Chart:
    """Success with its interval, for each model or level or both."""
    data = style.rows(frame)
    groups = [
        name for name, source in (("model", "model"), ("level", "ambiguity")) if source in frame.columns
    ]
    heading = (
        f"Success by {labels.listed(groups)}".replace("level", "ambiguity level") if groups else "Success"
    )
    if not data:
        return style.empty(heading, NO_OUTCOMES)
    note_rates(data)
    name = groups[-1] if groups else "all"
    if name == "level":
        order = style.present(data, name, labels.LEVELS)
    else:
        data = sorted((row | {"all": "all episodes"} for row in data), key=lambda row: -row["success_rate"])
        order = style.present(data, name)
    axis = style.number_axis(None, "~%", values=[0, 0.5, 1] if len(groups) > 1 else [0, 0.25, 0.5, 0.75, 1])
    width = style.panel_width(data, "model") if len(groups) > 1 else style.WIDTH
    tips = style.tooltips(data, "model", "level", *_RATE_TIPS)
    layers = _as_rows(
        intervals(style.base(data), style.names(name, order), "success_rate", (0, 1), axis, tips, width),
        width,
    )
    chart = style.panels(layers, "model", style.present(data, "model")) if len(groups) > 1 else layers
    return chart.properties(title=style.title(heading, _interval_note(data), data=data))


def note_rates(data: list[Row]) -> None:
    for row in data:
        row["note"] = f"{labels.percent(row['success_rate'])} (n = {row['tasks']:,})"


def ambiguity_gap(frame: pl.DataFrame) -> Chart:
    """What each vaguer level costs each model, on the same tasks."""
    heading = "What ambiguity costs"
    data = style.rows(frame)
    if not data:
        return style.empty(heading, "No task was run at two declared ambiguity levels.")
    baselines, width = style.present(data, "baseline"), style.panel_width(data, "model")
    for row in data:
        row["note"] = f"{labels.points(row['gap'])} (n = {row['tasks']:,})"
        row["step"] = row["level"] if len(baselines) == 1 else f"{row['level']}, from {row['baseline']}"
    order = style.present(sorted(data, key=lambda row: labels.LEVELS.index(row["level"])), "step")
    axis = style.number_axis(None, "~%", tickCount=4, labelExpr="format(100 * datum.value, 'd')")
    tips = style.tooltips(
        data, "model", "level", "baseline", "baseline_rate", "success_rate", "gap", "low", "high", "tasks"
    )
    layers = intervals(style.base(data), style.names("step", order), "gap", _span(data), axis, tips, width)
    against = f"the {baselines[0]} level" if len(baselines) == 1 else "the model's clearest level"
    note = f"Points of success lost against {against}, on the same tasks."
    chart = style.panels(_as_rows(layers, width), "model", style.present(data, "model"))
    return chart.properties(title=style.title(heading, note, _interval_note(data), data=data))


def comparison(result: Comparison) -> Chart:
    """The paired differences of `Database.compare`."""
    heading = labels.shortened(f"{result.b.name} against {result.a.name}", 120)
    data = style.rows(result.differences)
    if not data:
        return style.empty(heading, "The shared tasks have no known outcome and no step.")
    for row in data:
        row["metric"] = labels.metric(row["metric"])
        row["note"] = f"{labels.points(row['difference'], 1, '+')}, {row['verdict']}"
    axis = style.number_axis("Difference, in points", "~%", labelExpr="format(100 * datum.value, '+~f')")
    tips = style.tooltips(data, "metric", "a", "b", "difference", "low", "high", "tasks")
    y = style.names("metric", style.present(data, "metric"))
    layers = intervals(
        style.base(data), y, "difference", _span(data), axis, tips, style.WIDTH, note_width=120
    )
    note = f"Paired on {labels.count(data[0]['tasks'], 'task')}. Lines are 95% intervals."
    scripted = labels.SCRIPTED_NOTE if result.a.scripted or result.b.scripted else ""
    return _as_rows(layers, style.WIDTH).properties(title=style.title(heading, note, scripted))


def intervals(
    chart: alt.Chart,
    y: alt.Y,
    value: str,
    span: tuple[float, float],
    axis: alt.Axis,
    tips: list[alt.Tooltip],
    width: int,
    note_width: int = _NOTE_WIDTH,
) -> list[alt.Chart]:
    """A dot on its interval, hollow where the tasks are too few, and each row's `note` on the right."""
    scale = alt.Scale(domain=span, range=[0, width - note_width], nice=False, clamp=True)
    rows = chart.encode(y=y, tooltip=tips)
    layers = [
        rows.mark_rule(color=style.PALE_ACCENT, strokeWidth=3, strokeCap="round").encode(
            x=alt.X("low:Q", scale=scale, axis=axis), x2="high:Q"
        ),
        rows.mark_point(**_dot()).encode(x=alt.X(f"{value}:Q", scale=scale, axis=axis)),
        rows.mark_text(align="left", x=width - note_width + 12, color=style.MUTED, fontSize=11).encode(
            text="note:N"
        ),
    ]
    if value != "success_rate":
        zero = chart.transform_aggregate(rows="count()").transform_calculate(zero="0")
        layers.insert(0, zero.mark_rule(color=style.MUTED).encode(x=alt.X("zero:Q", scale=scale, axis=axis)))
    return layers


def _as_rows(layers: list[alt.Chart], width: int) -> alt.LayerChart:
    return style.layered(layers).properties(width=width, height=alt.Step(style.ROW_HEIGHT))


def _dot(size: int = 70) -> dict[str, Any]:
    fill = alt.ExprRef(f"datum.too_few ? 'white' : '{style.ACCENT}'")
    return {"size": size, "stroke": style.ACCENT, "strokeWidth": 1.5, "fill": fill, "opacity": 1}


def _span(data: Sequence[Row]) -> tuple[float, float]:
    """From the lowest bound to the highest, with zero, in whole tenths.

    Intervals from too few tasks may run off the ends, so that they do not squash the rest.
    """
    bounds = [row[name] for row in data for name in ("gap", "difference") if name in row]
    data = [row for row in data if not row["too_few"]] or data
    low, high = (
        min(0, *bounds, *(row["low"] for row in data)),
        max(0.01, *bounds, *(row["high"] for row in data)),
    )
    return math.floor(low * 10) / 10, math.ceil(high * 10) / 10


def _interval_note(data: Sequence[Row], shape: str = "Lines") -> str:
    few = (
        f" Hollow dots rest on fewer than {FEWEST_TASKS}: too few."
        if any(row["too_few"] for row in data)
        else ""
    )
    return f"{shape} are 95% intervals from resampling tasks; n counts tasks.{few}"


def success_by_length(frame: pl.DataFrame) -> Chart:
    """Success against the number of calls that the task needs."""
    heading = "Success by the number of calls that the task needs"
    data = style.rows(frame)
    if not data:
        return style.empty(heading, "No episode has both expected calls and a known outcome.")
    for row in data:
        row.setdefault("model", "all models")
    tips = style.tooltips(data, "model", "expected_count", *_RATE_TIPS)
    chart = style.base(data).encode(x=_whole_numbers("expected_count", "Calls needed", data), tooltip=tips)
    rates = chart.encode(y=_shares("success_rate"))
    layers = [
        chart.mark_rule(color=style.PALE_ACCENT, strokeWidth=2, opacity=0.7).encode(
            y=_shares("low"), y2="high:Q"
        ),
        rates.mark_line(color=style.ACCENT, strokeWidth=1),
        rates.mark_point(**_dot(40)),
    ]
    note = (
        _interval_note(data, "Upright lines").replace("; n counts tasks", "").replace(": too", " tasks: too")
    )
    return _per_model(layers, data).properties(title=style.title(heading, note, data=data))


def reliability(frame: pl.DataFrame) -> Chart:
    """pass^k and pass@k, for each model that has repeated trials."""
    heading = "Reliability over k trials of a task"
    found = style.rows(frame)
    repeated = {row["model"] for row in found if row["k"] > 1}
    data = [
        row | {"curve": name, "chance": row[column]}
        for row in found
        for column, name in _CURVES.items()
        if row["model"] in repeated and row["k"] <= _MOST_TRIALS
    ]
    if not data:
        return style.empty(heading, "No task has more than one trial with a known outcome.")
    chart = style.base(data).encode(
        x=_whole_numbers("k", "k", data),
        y=_shares("chance"),
        color=style.colour("curve", dict(zip(_CURVES.values(), (style.ACCENT, "#A9AEBA"), strict=True))),
        tooltip=style.tooltips(data, "model", "curve", "k", "chance", "tasks"),
    )
    single = len(style.present(found, "model")) - len(repeated)
    notes = (
        "Averaged over the tasks that have at least k trials.",
        f"Hollow dots rest on fewer than {FEWEST_TASKS} tasks: too few."
        if any(row["tasks"] < FEWEST_TASKS for row in found if row["model"] in repeated)
        else "",
        f"Shown up to k = {_MOST_TRIALS}." if any(row["k"] > _MOST_TRIALS for row in found) else "",
        f"Left out: {labels.count(single, 'model')} with one trial a task." if single else "",
    )
    holes = (
        chart.transform_filter(f"datum.tasks < {FEWEST_TASKS}")
        .mark_circle(size=18, opacity=1)
        .encode(color=alt.value("white"))
    )
    layers = [chart.mark_line(strokeWidth=2), chart.mark_circle(size=55, opacity=1), holes]
    return _per_model(layers, data).properties(
        title=style.title(heading, " ".join(filter(None, notes)), data=data)
    )


def _whole_numbers(column: str, name: str, data: Sequence[Row]) -> alt.X:
    values = [row[column] for row in data]
    ticks = list(range(min(values), max(values) + 1, 1 + (max(values) - min(values)) // 10))
    scale = alt.Scale(zero=False, nice=False, padding=12)
    return alt.X(f"{column}:Q", scale=scale, axis=style.number_axis(name, "d", values=ticks, grid=False))


def _shares(column: str) -> alt.Y:
    axis = style.number_axis(None, "~%", values=[0, 0.25, 0.5, 0.75, 1])
    return alt.Y(f"{column}:Q", scale=alt.Scale(domain=[0, 1], padding=6, nice=False), axis=axis)


def _per_model(layers: list[alt.Chart], data: Sequence[Row]) -> alt.FacetChart:
    models = style.present(data, "model")
    width = style.panel_width(data, "model")
    chart = style.layered(layers).properties(width=width, height=max(120, round(0.4 * width)))
    return style.panels(chart, "model", models)
