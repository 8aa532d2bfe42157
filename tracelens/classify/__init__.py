"""The classifier: a pure function from an episode to its diagnosis."""

from tracelens.classify.engine import Correction, diagnose, wording_of

__all__ = ["Correction", "diagnose", "wording_of"]
