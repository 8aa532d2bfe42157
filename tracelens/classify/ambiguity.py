"""Estimating an episode's ambiguity level from how much of what its calls needed the request gave."""

from tracelens.classify.history import History
from tracelens.trace import Ambiguity


def estimate_ambiguity(history: History) -> Ambiguity | None:
    return None
