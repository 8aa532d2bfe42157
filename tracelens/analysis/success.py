"""Success rates and the ambiguity gap, with their intervals."""

from collections.abc import Callable, Sequence

import polars as pl

from tracelens.analysis import resampling
from tracelens.analysis.answers import group_columns, in_order
from tracelens.analysis.scope import Scope


def success(scope: Scope, by: str | Sequence[str]) -> pl.DataFrame:
    groups = group_columns(by)
    columns = "".join(f"{column}, " for column in groups)
    known_length = "WHERE expected_count IS NOT NULL" if "expected_count" in groups else ""
    # A task keeps all its trials together, across levels and models too where those are pooled.
    outcomes = scope.frame(f"""
        SELECT {columns} successes, trials, count(*) AS tasks
        FROM (
            SELECT {columns} count(*) FILTER (success) AS successes, count(*) AS trials
            FROM scored_episodes {known_length}
            GROUP BY {columns} env, task
        )
        GROUP BY ALL
    """)
    totals = [
        pl.col("tasks").sum(),
        (pl.col("trials") * pl.col("tasks")).sum().alias("episodes"),
        (pl.col("successes") * pl.col("tasks")).sum().alias("successes"),
    ]
    return _estimates(
        outcomes,
        groups,
        totals,
        "success_rate",
        lambda part: resampling.rate(*(part[name].to_numpy() for name in ("successes", "trials", "tasks"))),
    )


def ambiguity_gap(scope: Scope) -> pl.DataFrame:
    outcomes = scope.frame("""
        SELECT model, baseline, ambiguity, baseline_rate, success_rate, count(*) AS tasks
        FROM task_gaps
        GROUP BY ALL
        ORDER BY ALL
    """)
    totals = [
        pl.col("tasks").sum(),
        *(
            (pl.col(name).dot(pl.col("tasks")) / pl.col("tasks").sum()).round(12)
            for name in ("baseline_rate", "success_rate")
        ),
    ]

    def estimate(part: pl.DataFrame) -> resampling.Estimate:
        sides = part.select("success_rate", pl.lit(1.0).alias("once"), "baseline_rate", pl.lit(1.0))
        return resampling.paired_difference(sides.to_numpy(), part["tasks"].to_numpy())

    return _estimates(outcomes, ["model", "baseline", "ambiguity"], totals, "gap", estimate)


def _estimates(
    outcomes: pl.DataFrame,
    groups: list[str],
    totals: list[pl.Expr],
    name: str,
    estimate: Callable[[pl.DataFrame], resampling.Estimate],
) -> pl.DataFrame:
    """One row per group: its totals, its estimate under `name`, and the interval."""
    outcomes, keys = outcomes.with_columns(everything=True), [*groups, "everything"]
    estimates = [estimate(part) for part in outcomes.partition_by(keys, maintain_order=True)]
    columns = pl.DataFrame(estimates, schema=dict.fromkeys((name, "low", "high"), pl.Float64), orient="row")
    frame = outcomes.group_by(keys, maintain_order=True).agg(totals).drop("everything").hstack(columns)
    return in_order(frame.with_columns(too_few=pl.col("tasks") < resampling.FEWEST_TASKS), groups)
