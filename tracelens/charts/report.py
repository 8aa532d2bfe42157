"""The report: one HTML file that needs no network.

Trace text reaches the page in two ways only: through Jinja's autoescape, or as JSON that the script puts into
text nodes. A content security policy that admits just the page's own two scripts stands behind both.
"""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import altair as alt
import jinja2
import vl_convert

from tracelens import charts
from tracelens.analysis import answers, findings, labels, success
from tracelens.analysis.files import replacing
from tracelens.analysis.resampling import FEWEST_TASKS
from tracelens.analysis.scope import Scope
from tracelens.analysis.summary import summary
from tracelens.charts import style
from tracelens.charts.dashboard import dashboard
from tracelens.charts.report_episodes import listed_episodes
from tracelens.diagnosis import CATEGORIES
from tracelens.errors import InputError

_PAGE = Path(__file__).parent / "page"
_FIXES = 8


def write_report(scope: Scope, path: Path, title: str, max_episodes: int) -> None:
    if max_episodes < 0:
        raise InputError(f"the number of episodes to list cannot be negative: {max_episodes}")
    with replacing(path) as partial:
        partial.write_text(
            _render(scope, title, max_episodes), encoding="utf-8", errors="replace", newline="\n"
        )


def _render(scope: Scope, title: str, max_episodes: int) -> str:
    tables = summary(scope, _FIXES)
    overview, fixes = tables["overview"], tables["fix_first"].to_dicts()
    examples = [example["episode_key"] for fix in fixes for example in fix["examples"]]
    episodes, failed = listed_episodes(scope, max_episodes, first=examples)
    further = [
        (tables["success_by_ambiguity"].drop_nulls("ambiguity"), charts.success),
        (tables["ambiguity_gap"], charts.ambiguity_gap),
        (tables["reliability"], charts.reliability),
        (success.success(scope, ("model", "length")), charts.success_by_length),
        (tables["episode_causes"], charts.episode_causes),
        (answers.view(scope, "tool_choice"), charts.tool_choice),
        (answers.view(scope, "recovery_by_category"), charts.recovery),
        (answers.view(scope, "failure_modes"), charts.failure_modes),
        (answers.view(scope, "episode_patterns"), charts.episode_patterns),
        (answers.view(scope, "cascades"), charts.cascades),
    ]
    drawn = [chart for frame, draw in further if not style.is_empty(chart := draw(frame))]
    levels = style.rows(scope.frame("SELECT DISTINCT ambiguity, ambiguity_inferred FROM episodes"))
    data = {"dashboard": _spec(dashboard(scope)), "charts": list(map(_spec, drawn)), "episodes": episodes}
    scripts = [_vega_bundle(), (_PAGE / "report.js").read_text(encoding="utf-8")]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        title=title,
        filters=scope.filters,
        labels=labels,
        colours=style.COLOURS,
        categories=CATEGORIES,
        fewest_tasks=FEWEST_TASKS,
        models=overview.to_dicts(),
        totals=overview.drop("model", "scripted", "too_few").sum().row(0, named=True),
        model_names=style.present(style.rows(overview), "model"),
        levels=style.present(levels, "level", labels.LEVELS),
        left_out=findings.left_out(overview),
        findings=findings.findings(scope, tables),
        fixes=fixes,
        causes=tables["episode_causes"].to_dicts(),
        further_charts=len(drawn),
        listed={episode["key"] for episode in episodes},
        listed_failed=sum(episode["failed"] for episode in episodes),
        failed=failed,
        data=_script_json(data),
        scripts=scripts,
        script_hashes=[base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts],
    )


def _spec(chart: style.Chart) -> dict[str, Any]:
    # The tests validate every chart against the schema; doing so for each report would add a second.
    spec = chart.to_dict(validate=False)
    # The page says this once, not under each chart.
    spec["title"]["subtitle"] = [line for line in spec["title"]["subtitle"] if line != labels.SCRIPTED_NOTE]
    return spec


def _script_json(value: Any) -> str:
    """JSON with no `<`, so that nothing in it can end the script element or open a comment."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


@cache
def _vega_bundle() -> str:
    version = ".".join(alt.VEGALITE_VERSION.split(".")[:2])
    return vl_convert.javascript_bundle(
        None,  # type: ignore[arg-type]
        vl_version=version if version in vl_convert.get_vegalite_versions() else None,
    )
