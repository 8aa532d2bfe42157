"""The headline tables, which the terminal prints and the report puts into sentences."""

import polars as pl

from tracelens.analysis import answers, fixes, success
from tracelens.analysis.scope import Scope


def overview(scope: Scope) -> pl.DataFrame:
    """The `overview` view, with the interval of each success rate."""
    models, rates = answers.view(scope, "overview"), success.success(scope, "model")
    places = {model: place for place, model in enumerate(rates["model"])}
    rows = pl.Series([places.get(model) for model in models["model"]], dtype=pl.UInt32)
    intervals = rates.select(pl.col("low", "high", "tasks", "too_few").gather(rows))
    return models.hstack(intervals).with_columns(pl.col("tasks").fill_null(0))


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
