"""The headline tables, which the terminal prints and the report puts into sentences."""

import polars as pl

from tracelens.analysis import answers, fixes, success
from tracelens.analysis.scope import Scope


def overview(scope: Scope) -> pl.DataFrame:
    """The `overview` view, with the interval of each success rate."""
    intervals = success.success(scope, "model").select("model", "low", "high", "tasks", "too_few")
    joined = answers.view(scope, "overview").join(intervals, on="model", how="left", nulls_equal=True)
    return answers.in_order(joined.with_columns(pl.col("tasks").fill_null(0)), ["model"])


def summary(scope: Scope, most_fixes: int = 5) -> dict[str, pl.DataFrame]:
    return {
        "overview": overview(scope),
        "failures_by_model": answers.failure_distribution(scope, "model"),
        "failures_by_ambiguity": answers.failure_distribution(scope, "ambiguity"),
        "success_by_ambiguity": success.success(scope, ("model", "ambiguity")),
        "ambiguity_gap": success.ambiguity_gap(scope),
        "reliability": answers.view(scope, "reliability"),
        "episode_causes": answers.view(scope, "episode_causes"),
        "fix_first": fixes.fix_first(scope, most_fixes),
    }
