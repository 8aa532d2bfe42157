"""The linked dashboard. DuckDB counts by model, level and category; the browser only adds those counts up."""

import math
from collections import Counter
from collections.abc import Sequence

import altair as alt
import polars as pl

from tracelens.analysis import dashboard_counts, labels
from tracelens.analysis.answers import CAUSES, RECOVERIES
from tracelens.analysis.scope import Scope
from tracelens.analysis.success import success
from tracelens.charts import outcomes, style
from tracelens.charts.style import Chart, Row
from tracelens.diagnosis import CATEGORIES

_WIDTH, _HEIGHT, _SPACING = 380, 152, 92
_LONGEST_LABEL = 26
_SHORTEST_ROW, _FEWEST_ROWS = 18, 5
_DIMMED = 0.25

# The report's script sets and reads these by name.
_PICKS = {
    field: alt.selection_point(name=f"pick_{field}", fields=[field], toggle=False)
    for field in ("model", "level", "category")
}


def dashboard(scope: Scope) -> Chart:
    heading = "Why the agents fail"
    steps = style.rows(dashboard_counts.steps(scope))
    if not steps:
        return style.empty(heading, "There are no episodes, outages aside.")
    failures = style.rows(dashboard_counts.failures(scope))
    exposure = steps + [row for row in failures if row["counted"]]
    levels = style.present(steps, "level", labels.LEVELS)
    models = _by_rate(exposure)

    slots = math.ceil((len(models) * _SHORTEST_ROW + _SPACING) / (_HEIGHT + _SPACING))
    by_model = _rates(exposure, "model", models, "Failure rate by model")
    left = [by_model.properties(height=slots * (_HEIGHT + _SPACING) - _SPACING)]
    right: list[alt.LayerChart] = []
    # Intervals do not add up, so there is a set for all models together and one for each.
    rates = [row | {"model": None} for row in style.rows(success(scope, "ambiguity"))]
    rates += style.rows(success(scope, ("model", "ambiguity")))
    subtypes, tools = (
        _worded(dashboard_counts.subtypes(scope), "subtype"),
        style.rows(dashboard_counts.tools(scope)),
    )
    causes, recoveries = (
        style.rows(dashboard_counts.causes(scope)),
        _worded(dashboard_counts.recoveries(scope), "recovery"),
    )
    rest = [
        _rates(exposure, "level", levels, "Failure rate by ambiguity level"),
        _categories(failures),
        _success(rates, levels) if rates else None,
        _commonest(subtypes, "subtype", "Commonest subtypes") if subtypes else None,
        _commonest(tools, "tool", "Tools that fail most") if tools else None,
        _causes(causes) if causes else None,
        _recoveries(recoveries) if recoveries else None,
    ]
    for panel in (panel for panel in rest if panel is not None):
        (right if len(right) < len(left) + slots - 1 else left).append(panel)
    columns = [alt.vconcat(*column, bounds="flush", spacing=_SPACING) for column in (left, right)]
    note = "Click a model, a level or a category to filter the rest. Double-click to clear."
    return alt.HConcatChart(hconcat=columns, spacing=36, title=style.title(heading, note, data=steps))


def _worded(frame: pl.DataFrame, column: str) -> list[Row]:
    return [row | {column: labels.words(row[column])} for row in style.rows(frame)]


def _by_rate(exposure: list[Row]) -> list[str]:
    steps: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for row in exposure:
        steps[row["model"]] += row.get("steps", 0)
        failures[row["model"]] += row.get("failures", 0)
    return sorted(steps, key=lambda model: -failures[model] / max(steps[model], 1))


def _narrowed(data: Sequence[Row], *fields: str) -> alt.Chart:
    chart = style.base(data)
    for field in fields:
        chart = chart.transform_filter(_PICKS[field])
    return chart


def _dimmed(field: str) -> dict[str, object]:
    return {"condition": {"param": _PICKS[field].name, "value": 1}, "value": _DIMMED}


def _rows_axis(field: str, order: Sequence[str]) -> alt.Y:
    axis = style.name_axis(_LONGEST_LABEL)
    # Keeps one or two bars from swelling to fill their panel. As a number, the schema would cap it at 1.
    margin = alt.ExprRef(str(max(0.14, (_FEWEST_ROWS - len(order)) / 2)))
    scale = alt.Scale(domain=order, paddingInner=0.28, paddingOuter=margin)
    return alt.Y(f"{field}:N", axis=axis, scale=scale)


def _panel(layers: list[alt.Chart], heading: str, note: str) -> alt.LayerChart:
    title = style.title(heading, note)
    title.frame = "group"
    title.fontSize, title.subtitleFontSize, title.offset, title.subtitlePadding = 13, 11, 8, 4
    return style.layered(layers).properties(title=title, width=_WIDTH, height=_HEIGHT)


def _bars(
    chart: alt.Chart, y: alt.Y, value: str, number_format: str, tips: list[alt.Tooltip]
) -> list[alt.Chart]:
    """Bars stacked by category, and their totals. The axis leaves room for the total of the longest."""
    whole = number_format == ",d"
    axis = style.number_axis(None, number_format if whole else "~%", tickCount=4)
    x = alt.X(f"sum({value}):Q", axis=axis, scale=alt.Scale(range=[0, _WIDTH - 40], nice=False))
    bars = (
        chart.transform_filter("isValid(datum.category)")
        .transform_calculate(place=f"indexof({list(CAUSES)}, datum.category)")
        .mark_bar(stroke="white", strokeWidth=0.5)
        .encode(
            x=x,
            y=y,
            color=style.colour("category", style.COLOURS, CATEGORIES, offset=22),
            order="place:Q",
            tooltip=tips,
        )
    )
    totals = chart.mark_text(align="left", dx=5, color=style.MUTED, fontSize=11).encode(
        x=x, y=y, text=alt.Text(f"sum({value}):Q", format=number_format)
    )
    # With nothing but zeros to show, the scale would collapse and put them in the middle.
    least = style.base([{"least": 4 if whole else 0.01}]).mark_circle(size=0, opacity=0, aria=False)
    return [bars, totals, least.encode(x=alt.X("least:Q", axis=axis))]


def _tips(field: str, value: str, name: str) -> list[alt.Tooltip]:
    labelled = [alt.Tooltip(f"{column}:N") for column in dict.fromkeys((field, "category"))]
    return [*labelled, alt.Tooltip(f"sum({value}):Q", title=name, format=",")]


def _picking(layers: list[alt.Chart], field: str) -> list[alt.Chart]:
    bars, totals, *others = layers
    bars.mark.cursor = "pointer"
    dimmed = _dimmed(field)
    return [bars.encode(opacity=dimmed).add_params(_PICKS[field]), totals.encode(opacity=dimmed), *others]


def _rates(exposure: list[Row], field: str, order: Sequence[str], heading: str) -> alt.LayerChart:
    # Rows with no category carry the steps, so choosing a category leaves the denominator whole.
    chart = (
        _narrowed(exposure, "level" if field == "model" else "model")
        .transform_joinaggregate(all_steps="sum(steps)", groupby=[field])
        .transform_filter(
            alt.PredicateComposition.from_dict(
                {"or": ["!isValid(datum.category)", {"param": _PICKS["category"].name}]}
            )
        )
        .transform_calculate(rate="datum.failures ? datum.failures / datum.all_steps : 0")
    )
    tips = [
        *_tips(field, "failures", "failures"),
        alt.Tooltip("max(all_steps):Q", title="steps", format=","),
        alt.Tooltip("sum(rate):Q", title="failure rate", format=".1%"),
    ]
    layers = _picking(_bars(chart, _rows_axis(field, order), "rate", ".1%", tips), field)
    return _panel(layers, heading, "Steps that failed through the agent's fault, as a share of all steps")


def _categories(failures: list[Row]) -> alt.LayerChart:
    chart = _narrowed(failures, "model", "level").transform_calculate(
        agent="datum.counted ? datum.failures : 0"
    )
    tips = [
        *_tips("category", "failures", "failures"),
        alt.Tooltip("sum(agent):Q", title="the agent's", format=","),
    ]
    layers = _picking(_bars(chart, _rows_axis("category", CATEGORIES), "failures", ",d", tips), "category")
    note = "Every failed step, whoever is to blame" if failures else "No step failed"
    return _panel(layers, "Failures by category", note)


def _commonest(data: list[Row], field: str, heading: str) -> alt.LayerChart:
    chart = (
        _narrowed(data, *_PICKS)
        .transform_aggregate(failures="sum(failures)", groupby=[field, "category"])
        .transform_joinaggregate(total="sum(failures)", groupby=[field])
        .transform_window(
            rank="dense_rank()", sort=[alt.SortField("total", "descending"), alt.SortField(field)]
        )
        .transform_filter(f"datum.rank <= {dashboard_counts.TOP}")
    )
    # Rows are ranks, named by a mark, so that bars keep their size however few a selection leaves.
    ranks = alt.Scale(domain=list(range(1, dashboard_counts.TOP + 1)), paddingInner=0.28)
    y = alt.Y("rank:O", scale=ranks, axis=None)
    names = (
        chart.transform_aggregate(groupby=["rank", field])
        .transform_calculate(name=f"truncate(datum.{field}, {_LONGEST_LABEL}, 'center', '…')")
        .mark_text(align="right", x=-8, color=style.INK, fontSize=12)
        .encode(y=y, text="name:N", tooltip=f"{field}:N")
    )
    layers = [*_bars(chart, y, "failures", ",d", _tips(field, "failures", "failures")), names]
    return _panel(layers, heading, f"Failed steps, top {dashboard_counts.TOP}")


def _causes(data: list[Row]) -> alt.LayerChart:
    y = _rows_axis("category", CAUSES)
    layers = _bars(_narrowed(data, *_PICKS), y, "episodes", ",d", _tips("category", "episodes", "episodes"))
    note = "Failed episodes, by the first failure that was never made good"
    return _panel(layers, "Why episodes failed", note)


def _recoveries(data: list[Row]) -> alt.LayerChart:
    y = _rows_axis("recovery", [labels.words(name) for name in RECOVERIES])
    layers = _bars(_narrowed(data, *_PICKS), y, "failures", ",d", _tips("recovery", "failures", "errors"))
    return _panel(layers, "What the agent did next", "After an error of its own making")


def _success(data: list[Row], levels: Sequence[str]) -> alt.LayerChart:
    outcomes.note_rates(data)
    pick = _PICKS["model"].name
    chart = style.base(data).transform_filter(f"datum.model === ({pick}.model ? {pick}.model[0] : null)")
    axis = style.number_axis(None, "~%", values=[0, 0.25, 0.5, 0.75, 1])
    tips = style.tooltips(data, "level", "success_rate", "low", "high", "episodes", "tasks")
    y = _rows_axis("level", levels)
    layers = outcomes.intervals(
        chart.encode(opacity=_dimmed("level")), y, "success_rate", (0, 1), axis, tips, _WIDTH
    )
    note = "With 95% intervals; n counts tasks, and hollow dots have too few"
    return _panel(layers, "Success by ambiguity level", note)
