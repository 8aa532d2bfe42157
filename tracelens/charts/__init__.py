"""One function per chart. Each takes the frame of the same answer and returns a plain Altair object."""

from tracelens.charts.episodes import cascades, episode_causes, episode_patterns, failure_modes
from tracelens.charts.failures import failure_distribution, fix_first, recovery, tool_choice
from tracelens.charts.outcomes import ambiguity_gap, comparison, reliability, success, success_by_length
from tracelens.charts.style import COLOURS

__all__ = [
    "COLOURS",
    "ambiguity_gap",
    "cascades",
    "comparison",
    "episode_causes",
    "episode_patterns",
    "failure_distribution",
    "failure_modes",
    "fix_first",
    "recovery",
    "reliability",
    "success",
    "success_by_length",
    "tool_choice",
]
