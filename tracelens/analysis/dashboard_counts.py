"""The counts behind the dashboard: each by model, level and category, so that it can filter by all three."""

import polars as pl

from tracelens.analysis.scope import Scope

TOP = 8
"""How many subtypes and tools are shown."""

_KEYS = "model, ambiguity, ambiguity_inferred"


def steps(scope: Scope) -> pl.DataFrame:
    return _counts(scope, "sum(step_count)::BIGINT AS steps FROM episodes WHERE outage IS NULL")


def failures(scope: Scope) -> pl.DataFrame:
    return _counts(scope, "category, counted, count(*) AS failures FROM counted_failures")


def subtypes(scope: Scope) -> pl.DataFrame:
    return _counts(scope, "category, subtype, count(*) AS failures FROM failures")


def tools(scope: Scope) -> pl.DataFrame:
    """Only tools that can top some selection are kept, as there may be thousands; their counts are whole."""
    return scope.frame(f"""
        WITH cells AS MATERIALIZED (
            SELECT {_KEYS}, category, tool_name AS tool, count(*) AS failures FROM failures GROUP BY ALL
        ), selections AS (
            SELECT grouping({_KEYS}, category) AS pooled, {_KEYS}, category, tool, sum(failures) AS total
            FROM cells
            GROUP BY tool, CUBE (model, (ambiguity, ambiguity_inferred), category)
        )
        FROM cells
        WHERE tool IN (
            SELECT tool FROM selections
            QUALIFY {TOP} >= row_number()
                OVER (PARTITION BY pooled, {_KEYS}, category ORDER BY total DESC, tool)
        )
        ORDER BY ALL
    """)


def causes(scope: Scope) -> pl.DataFrame:
    return _counts(scope, "cause AS category, count(*) AS episodes FROM scored_episodes WHERE NOT success")


def recoveries(scope: Scope) -> pl.DataFrame:
    return _counts(
        scope, "category, recovery, count(*) AS failures FROM counted_failures WHERE counted AND NOT silent"
    )


def _counts(scope: Scope, rest: str) -> pl.DataFrame:
    return scope.frame(f"SELECT {_KEYS}, {rest} GROUP BY ALL ORDER BY ALL")
