"""The classifier's knowledge inside an agent's loop."""

from tracelens.guard.guard import Guard

__all__ = ["Guard"]
