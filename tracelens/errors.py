"""The errors that a caller can handle. Each message is one line that says what to do next."""

import difflib
from collections.abc import Iterable


class TracelensError(Exception):
    """Base of every error that tracelens raises on purpose."""


class InputError(TracelensError):
    """A file, a record or an option cannot be used."""


class DatabaseError(TracelensError):
    """The database cannot be opened, written or queried."""


class DatabaseLockedError(DatabaseError):
    """Another process holds the database."""


class WorkerError(TracelensError):
    """A worker or the cluster was lost. What was stored before is intact."""


class MissingExtraError(TracelensError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f'this needs the {extra} extra: run pip install ".[{extra}]" in a clone of tracelens'
        )


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, with the nearest one as a suggestion."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return InputError(f"unknown {kind} {name!r}" + (f"; choose from {listed}" if choices else ""))
