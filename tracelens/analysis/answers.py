"""The answers that SQL gives whole, each in a fixed order."""

from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from tracelens.analysis.scope import Scope
from tracelens.diagnosis import CATEGORIES
from tracelens.errors import unknown_name
from tracelens.trace import AMBIGUITY_LEVELS

Detail = Literal["category", "subtype", "tool", "field"]

CAUSES = (*CATEGORIES, "incomplete", "unexplained")
RECOVERIES = ("repaired", "switched", "failed_repair", "blind_retry", "gave_up")
CHOICES = ("bad_arguments", "bad_order", "refused", "wrong_tool", "unknown")

_NATURAL_ORDERS: dict[str, Sequence[str]] = {
    "ambiguity": AMBIGUITY_LEVELS,
    "category": CATEGORIES,
    "from_category": CATEGORIES,
    "to_category": CATEGORIES,
    "cause": CAUSES,
    "recovery": RECOVERIES,
    "choice": CHOICES,
}
_VIEW_ORDERS = {
    "overview": ("model",),
    "reliability": ("model", "k"),
    "tool_choice": ("model", "choice"),
    "recovery_by_category": ("category", "feedback", "recovery"),
    "cascades": ("model", "from_category", "to_category"),
    "failure_modes": ("model", "modes"),
    "episode_causes": ("model", "cause"),
    "episode_patterns": ("model", "pattern"),
}
_DETAIL_COLUMNS = ("category", "subtype", "tool_name", "field")
_GROUP_COLUMNS = {
    "model": ("model",),
    "ambiguity": ("ambiguity", "ambiguity_inferred"),
    "length": ("expected_count",),
}


def view(scope: Scope, name: str) -> pl.DataFrame:
    return in_order(scope.frame(f"FROM {name}"), _VIEW_ORDERS[name])


def failure_distribution(scope: Scope, by: str | Sequence[str], detail: Detail = "category") -> pl.DataFrame:
    groups = group_columns(by, allowed=("model", "ambiguity"))
    if detail not in get_args(Detail):
        raise unknown_name("detail", detail, get_args(Detail))
    depth = get_args(Detail).index(detail) + 1
    keys = [*groups, *_DETAIL_COLUMNS[:depth]]
    frame = scope.frame(
        f"SELECT {', '.join(keys)}, failures, agent_failures, share, steps, failure_rate "
        f"FROM failure_distribution({'model' in groups}, {'ambiguity' in groups}, {depth})"
    )
    return in_order(frame, keys)


def group_columns(by: str | Sequence[str], allowed: Sequence[str] = tuple(_GROUP_COLUMNS)) -> list[str]:
    """The columns behind the names that an answer can be split by."""
    names = [by] if isinstance(by, str) else by
    for name in names:
        if name not in allowed:
            raise unknown_name("grouping", name, allowed)
    return [column for name in allowed if name in names for column in _GROUP_COLUMNS[name]]


def in_order(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Sorted by `columns`, with levels and categories in their natural order and inferred levels last."""
    keys: list[pl.Expr] = []
    for column in columns:
        if column == "ambiguity" and "ambiguity_inferred" in columns:
            keys += [pl.col(column).is_null(), pl.col("ambiguity_inferred")]
        if order := _NATURAL_ORDERS.get(column):
            places = {value: place for place, value in enumerate(order)}
            keys.append(pl.col(column).replace_strict(places, default=None, return_dtype=pl.Int8))
        keys.append(pl.col(column))
    named = [key.alias(f"key_{index}") for index, key in enumerate(keys)]
    return frame.sort(named, nulls_last=True) if keys else frame
