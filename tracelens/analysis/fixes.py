"""What to fix first: like failures, ranked by the failed episodes that they decided."""

import re
from typing import Any

import polars as pl

from tracelens.analysis.scope import Scope
from tracelens.errors import InputError

_LIKENESS = 0.5
"""Two wordings are alike when they share at least this part of their words (Jaccard)."""
_MOST_CLUSTERS = 50
_MOST_EXAMPLES = 3
_KIND = ("rule", "category", "subtype", "blame", "prevention", "tool_name", "field")
_COUNTS = ("decided_episodes", "failures", "repaired")
_EXAMPLE = pl.Struct(
    {
        "episode_key": pl.String,
        "episode_id": pl.String,
        "model": pl.String,
        "step_index": pl.Int64,
        "evidence": pl.String,
        "decided_by": pl.String,
    }
)
_SCHEMA: dict[str, Any] = {
    "rank": pl.Int64,
    **dict.fromkeys((*_KIND, "wording"), pl.String),
    **dict.fromkeys(_COUNTS, pl.Int64),
    "remedy": pl.String,
    "examples": pl.List(_EXAMPLE),
}


def fix_first(scope: Scope, limit: int) -> pl.DataFrame:
    if limit < 1:
        raise InputError(f"the number of fixes must be at least 1, not {limit}")
    groups = sorted(_merge_wordings(scope.frame("FROM fix_first")), key=_rank)[:limit]
    found = _failures_at(scope, [place for group in groups for place in group["places"]])
    for rank, group in enumerate(groups, start=1):
        examples = [found[place] for place in group["places"]]
        group.update(rank=rank, remedy=examples[0]["remedy"], examples=examples)
    return pl.DataFrame([{name: group[name] for name in _SCHEMA} for group in groups], schema=_SCHEMA)


def _rank(group: dict[str, Any]) -> tuple[int, int, str]:
    return -group["decided_episodes"], -group["failures"], group["example"]


def _merge_wordings(ranked: pl.DataFrame) -> list[dict[str, Any]]:
    """Leader clustering: each wording joins the best-ranked like one of its kind, or leads a cluster.

    It takes one pass and no seed, and it spares `summary` the second that scikit-learn takes to import.
    """
    clusters: dict[tuple[str | None, ...], list[tuple[frozenset[str], dict[str, Any]]]] = {}
    for group in ranked.iter_rows(named=True):
        leaders = clusters.setdefault(tuple(group[name] for name in _KIND), [])
        words = frozenset(re.findall(r"\w+", (group["wording"] or "").lower()))
        group["places"] = [place for place in (group["example"], group["other_example"]) if place]
        leader = next((led for known, led in leaders if _alike(known, words)), None)
        if leader is None and len(leaders) == _MOST_CLUSTERS:
            # The long tail of one kind becomes one group, with no wording to speak for it.
            leader = leaders[-1][1]
            leader["wording"] = None
        if leader is None:
            leaders.append((words, group))
        else:
            leader.update({name: leader[name] + group[name] for name in _COUNTS})
            leader["places"] = (leader["places"] + group["places"])[:_MOST_EXAMPLES]
    return [group for leaders in clusters.values() for _, group in leaders]


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= _LIKENESS * len(one | other)


def _failures_at(scope: Scope, places: list[str]) -> dict[str, dict[str, Any]]:
    rows = scope.rows(
        f"SELECT {', '.join(field.name for field in _EXAMPLE.fields)}, remedy FROM failures "
        "WHERE episode_key IN (SELECT unnest(?::VARCHAR[]))",
        [[place.rpartition(":")[0] for place in places]],
    )
    return {f"{row['episode_key']}:{row['step_index']}": row for row in rows}
