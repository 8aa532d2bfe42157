"""Two models, runs or settings, compared on the tasks that both did."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from tracelens.analysis import resampling
from tracelens.analysis.scope import Scope
from tracelens.diagnosis import CATEGORIES
from tracelens.errors import InputError, unknown_name

METRICS = ("success", "failures", *CATEGORIES)
"""Success per episode; then the agent's failures per step, in all and by category."""

# Settings are parsed once per distinct value, not once per episode.
_SETTINGS = """
    SELECT settings, unnest(map_entries(settings::MAP(VARCHAR, VARCHAR)), recursive := true)
    FROM (SELECT DISTINCT settings FROM episodes)
"""
_SCHEMA: dict[str, Any] = {
    "metric": pl.String,
    "tasks": pl.Int64,
    **dict.fromkeys(("a", "b", "difference", "low", "high"), pl.Float64),
    "too_few": pl.Boolean,
    "verdict": pl.String,
}


@dataclass(frozen=True)
class Side:
    """One side of a comparison, and what became of its episodes."""

    name: str
    """As `model=NAME`, `run=NAME` or `SETTING=VALUE`."""
    episodes: int
    outages: int
    unpaired: int
    """Episodes with no task_id, or whose task the other side did not do."""
    unknown_outcomes: int
    """Paired episodes that count for failure rates but not for success."""
    scripted: bool


@dataclass(frozen=True)
class Comparison:
    """`differences` has a row per metric: both sides' rates, B less A, its 95% interval and a verdict."""

    a: Side
    b: Side
    paired_on: tuple[str, ...]
    differences: pl.DataFrame

    def regressed(self, threshold: float = 0.0, metric: str = "success") -> bool:
        """Whether B is worse than A by more than `threshold`, with an interval that excludes zero."""
        if metric not in METRICS:
            raise unknown_name("metric", metric, METRICS)
        if math.isnan(threshold) or not 0 <= threshold < 1:
            raise InputError(f"the threshold is a share from 0 up to 1, such as 0.05, not {threshold:g}")
        rows = self.differences.filter(metric=metric).to_dicts()
        if not rows:
            lacking = "a known outcome" if metric == "success" else "any step"
            raise InputError(f"cannot gate on {metric}: no task has {lacking} on both sides")
        return bool(rows[0]["verdict"] == "worse" and abs(rows[0]["difference"]) > threshold)


@dataclass(frozen=True)
class _Selector:
    key: str
    value: str | None
    """None stands for the episodes that lack the setting."""
    is_setting: bool = False

    def __str__(self) -> str:
        return f"{self.key}={self.value or ''}"


def compare(scope: Scope, a: str, b: str) -> Comparison:
    known = _known_selectors(scope)
    first, second = _selector(a, known), _selector(b, known)
    _mark_sides(scope, first, second)
    held = [column for column in ("model", "settings") if _shared(scope, column)]
    _pair_cells(scope, held)
    sides = _sides(scope, first, second)
    if all(side.unpaired + side.outages == side.episodes for side in sides):
        raise InputError(
            f"{first} and {second} have no task in common; pairing needs the same env, task_id and level"
        )
    rows = [row for metric in METRICS if (row := _difference(scope, metric))]
    return Comparison(*sides, ("task", "level", *held), pl.DataFrame(rows, schema=_SCHEMA))


def _known_selectors(scope: Scope) -> list[_Selector]:
    columns = scope.rows("SELECT DISTINCT model, run FROM episodes")
    settings = scope.rows(f"""
        SELECT DISTINCT key, value FROM ({_SETTINGS})
    """)
    found = {_Selector(key, value) for row in columns for key, value in row.items() if value is not None}
    found |= {
        _Selector(row["key"], value or None, True) for row in settings for value in (row["value"], None)
    }
    return list(found)


def _selector(text: str, known: list[_Selector]) -> _Selector:
    plain = [selector for selector in known if not selector.is_setting]
    found = [selector for selector in plain if text in (selector.value, str(selector))] or [
        selector for selector in known if text == str(selector)
    ]
    if len(found) > 1:
        raise InputError(f"{text!r} names a model and a run; write model={text} or run={text}")
    if not found:
        qualified = text.startswith(("model=", "run="))
        names = [str(one) if one.is_setting or qualified else one.value for one in known if one.value]
        raise unknown_name("model, run or setting", text, set(names))
    return found[0]


def _mark_sides(scope: Scope, first: _Selector, second: _Selector) -> None:
    """Leaves the temporary table `sides`: the episodes of both sides, each with its failures."""
    setting_keys = [selector.key if selector.is_setting else None for selector in (first, second)]
    in_a, in_b = (
        f"{'setting_' + side if selector.is_setting else selector.key} IS NOT DISTINCT FROM ${side}"
        for side, selector in (("a", first), ("b", second))
    )
    counts = ", ".join(f"count(*) FILTER (category = '{name}') AS \"{name}\"" for name in CATEGORIES)
    query = f"""
        CREATE OR REPLACE TEMP TABLE sides AS
        WITH parsed AS (
            SELECT
                settings,
                any_value(nullif(value, '')) FILTER (key = $key_a) AS setting_a,
                any_value(nullif(value, '')) FILTER (key = $key_b) AS setting_b,
                string_agg(key || '=' || value, ',' ORDER BY key)
                    FILTER (key IS DISTINCT FROM $key_a AND key IS DISTINCT FROM $key_b) AS other_settings
            FROM ({_SETTINGS})
            GROUP BY settings
        ), counts AS (
            SELECT episode_key, count(*) AS failures, {counts} FROM counted_failures WHERE counted GROUP BY 1
        )
        SELECT
            {in_a} AS in_a, {in_b} AS in_b, model, other_settings AS settings, env, task_id,
            CASE WHEN NOT ambiguity_inferred THEN ambiguity END AS level,
            outage, success, step_count, counts.* EXCLUDE (episode_key)
        FROM episodes LEFT JOIN parsed USING (settings) LEFT JOIN counts USING (episode_key)
        WHERE in_a OR in_b
    """
    scope.rows(
        query, {"a": first.value, "b": second.value, "key_a": setting_keys[0], "key_b": setting_keys[1]}
    )
    if both := scope.rows("SELECT count(*) AS n FROM sides WHERE in_a AND in_b")[0]["n"]:
        raise InputError(f"{both:,} episodes are in both {first} and {second}; the sides must not overlap")


def _shared(scope: Scope, column: str) -> bool:
    """Whether pairs can hold `column` fixed, and need to: the sides share a value, and there are several."""
    values = scope.rows(f"SELECT bool_or(in_a) AND bool_or(in_b) AS shared FROM sides GROUP BY {column}")
    return len(values) > 1 and any(row["shared"] for row in values)


def _pair_cells(scope: Scope, held: list[str]) -> None:
    """Leaves the temporary table `cells`: each side's mean episode, for each task in like conditions."""
    means = {
        "episodes": "count(*)",
        "scored": "count(success)",
        "success": "avg(success::INTEGER)",
        "steps": "avg(step_count)",
        **{metric: f'avg(coalesce("{metric}", 0))' for metric in METRICS[1:]},
    }
    columns = ", ".join(
        f"{mean} FILTER (in_{side}) AS {name}_{side}" for name, mean in means.items() for side in "ab"
    )
    scope.rows(f"""
        CREATE OR REPLACE TEMP TABLE cells AS
        SELECT env, task_id, {columns}
        FROM sides
        WHERE task_id IS NOT NULL AND outage IS NULL
        GROUP BY {", ".join(["env", "task_id", "level", *held])}
        HAVING episodes_a > 0 AND episodes_b > 0
    """)


def _sides(scope: Scope, first: _Selector, second: _Selector) -> tuple[Side, Side]:
    def side(letter: str, selector: _Selector) -> Side:
        [counts] = scope.rows(f"""
            SELECT
                count(*) AS episodes,
                count(outage) AS outages,
                episodes - outages - (SELECT coalesce(sum(episodes_{letter}), 0) FROM cells) AS unpaired,
                (SELECT coalesce(sum(episodes_{letter} - scored_{letter}), 0) FROM cells) AS unknown_outcomes,
                coalesce(bool_or(starts_with(model, 'scripted-')), false) AS scripted
            FROM sides WHERE in_{letter}
        """)
        return Side(str(selector), **counts)

    return side("a", first), side("b", second)


def _difference(scope: Scope, metric: str) -> dict[str, Any] | None:
    exposure = "1" if metric == "success" else "steps_{}"
    sides = ", ".join(
        f"round(avg({metric}_{side}), 12) AS events_{side}, "
        f"round(avg({exposure.format(side)}), 12) AS per_{side}"
        for side in "ab"
    )
    # A task's levels are averaged first: they are not independent either.
    outcomes = scope.frame(f"""
        SELECT *, count(*) AS tasks
        FROM (
            SELECT {sides} FROM cells
            WHERE {metric}_a IS NOT NULL AND {metric}_b IS NOT NULL
            GROUP BY env, task_id
        )
        GROUP BY ALL
        ORDER BY ALL
    """)
    counts, rows = outcomes["tasks"].to_numpy(), outcomes.drop("tasks").to_numpy()
    events_a, per_a, events_b, per_b = counts @ rows
    if not (per_a and per_b):
        return None
    difference, low, high = resampling.paired_difference(rows, counts)
    verdict = "within noise"
    if low > 0 or high < 0:
        verdict = "better" if (difference > 0) == (metric == "success") else "worse"
    tasks = int(counts.sum())
    rates = round(events_a / per_a, 12), round(events_b / per_b, 12)
    values = (metric, tasks, *rates, difference, low, high, tasks < resampling.FEWEST_TASKS, verdict)
    return dict(zip(_SCHEMA, values, strict=True))
