"""The counts that `classify` ends with. They need no frame library, so that small runs stay quick."""

from typing import NamedTuple

import duckdb

from tracelens.diagnosis import CATEGORIES

_COUNTS = f"""
    WITH by_episode AS (
        SELECT model, ambiguity, ambiguity_inferred, count(*) AS episodes, sum(step_count) AS steps
        FROM episodes GROUP BY ALL),
    by_failure AS (
        SELECT model, ambiguity, ambiguity_inferred, count_if(silent) AS silent,
            {", ".join(f"count_if(category = '{category}') AS {category}_" for category in CATEGORIES)}
        FROM failures GROUP BY ALL)
    SELECT model, ambiguity, ambiguity_inferred, episodes, steps, silent, {"_, ".join(CATEGORIES)}_
    FROM (FROM by_episode UNION ALL BY NAME FROM by_failure)"""


class Counts(NamedTuple):
    model: str | None
    ambiguity: str | None
    inferred: bool
    numbers: tuple[int, ...]
    """Episodes, steps, silent failures, then the failures of each category."""


def count_groups(connection: duckdb.DuckDBPyConnection) -> list[Counts]:
    """Rows to add up by model, or by level."""
    rows = connection.execute(_COUNTS).fetchall()
    return [
        Counts(model, level, inferred, tuple(n or 0 for n in rest)) for model, level, inferred, *rest in rows
    ]
