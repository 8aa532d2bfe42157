"""The charts by name, each drawn from its answer."""

from collections.abc import Callable, Sequence
from pathlib import Path

import altair as alt

from tracelens import charts
from tracelens.analysis import answers, fixes, labels, success
from tracelens.analysis.files import replacing
from tracelens.analysis.scope import Scope
from tracelens.charts.dashboard import dashboard
from tracelens.charts.failures import Measure
from tracelens.charts.style import Chart
from tracelens.errors import InputError, unknown_name

_FIXES = 10
_BOTH = ("model", "ambiguity")


def _failures(by: Sequence[str], detail: answers.Detail = "category") -> Callable[[Scope], Chart]:
    measure: Measure = "rate" if by else "count"
    return lambda scope: charts.failure_distribution(answers.failure_distribution(scope, by, detail), measure)


CHARTS: dict[str, Callable[[Scope], Chart]] = {
    "dashboard": dashboard,
    "failures_by_model": _failures(["model"]),
    "failures_by_ambiguity": _failures(["ambiguity"]),
    "failures_by_model_and_ambiguity": _failures(_BOTH),
    "failures_by_subtype": _failures([], "subtype"),
    "failures_by_field": _failures([], "field"),
    "success_by_model": lambda scope: charts.success(success.success(scope, "model")),
    "success_by_ambiguity": lambda scope: charts.success(success.success(scope, _BOTH)),
    "success_by_length": lambda scope: charts.success_by_length(success.success(scope, ("model", "length"))),
    "ambiguity_gap": lambda scope: charts.ambiguity_gap(success.ambiguity_gap(scope)),
    "reliability": lambda scope: charts.reliability(answers.view(scope, "reliability")),
    "tool_choice": lambda scope: charts.tool_choice(answers.view(scope, "tool_choice")),
    "recovery": lambda scope: charts.recovery(answers.view(scope, "recovery_by_category")),
    "cascades": lambda scope: charts.cascades(answers.view(scope, "cascades")),
    "failure_modes": lambda scope: charts.failure_modes(answers.view(scope, "failure_modes")),
    "episode_causes": lambda scope: charts.episode_causes(answers.view(scope, "episode_causes")),
    "episode_patterns": lambda scope: charts.episode_patterns(answers.view(scope, "episode_patterns")),
    "fix_first": lambda scope: charts.fix_first(fixes.fix_first(scope, _FIXES)),
}


def chart(scope: Scope, name: str) -> Chart:
    """A chart to stand alone: it names its filters, and any scripted agents that it pools."""
    if name not in CHARTS:
        raise unknown_name("chart", name, CHARTS)
    drawn = CHARTS[name](scope)
    title = drawn.title
    assert isinstance(title, alt.TitleParams)
    notes = list(title["subtitle"])
    if scope.filters:
        notes.append(labels.shortened(f"Filtered to {'; '.join(map(str, scope.filters))}.", 100))
    if labels.SCRIPTED_NOTE not in notes and scope.rows(
        "SELECT 1 FROM episodes WHERE model ^@ 'scripted-' LIMIT 1"
    ):
        notes.append(labels.SCRIPTED_NOTE)
    title["subtitle"] = notes
    return drawn


def save_picture(drawn: Chart, path: Path) -> None:
    kind = path.suffix.lower()
    if kind not in (".png", ".svg"):
        raise InputError(f"{path}: a chart is saved as .png or .svg")
    with replacing(path) as partial:
        if kind == ".png":
            drawn.properties(padding=20).save(partial, format="png", scale_factor=2)
        else:
            drawn.properties(padding=20).save(partial, format="svg")
