"""Telling whether a later call is another attempt at the job of a failed one."""

from collections.abc import Iterator

from tracelens.classify.actions import Action
from tracelens.classify.history import History
from tracelens.classify.keys import POINTERS, kind_of
from tracelens.classify.roles import CHANGES


def later_attempts(action: Action, history: History, field: str | None = None) -> Iterator[Action]:
    """The calls that try the same job again. `field`, the argument at fault, may differ in them."""
    for other in history.after(action, f"tool:{action.tool}"):
        if not other.sent_with(action) and same_job(action, other, history, field):
            yield other


def repair_of(action: Action, history: History, field: str | None = None) -> Action | None:
    """The first later attempt that was accepted."""
    return next((other for other in later_attempts(action, history, field) if other.refusal is None), None)


def same_job(failed: Action, other: Action, history: History, field: str | None) -> bool:
    """Whether two calls aim at the same things, apart from the argument at fault."""
    if not (isinstance(failed.arguments, dict) and isinstance(other.arguments, dict)):
        return True
    at_fault = (field or "").partition(".")[0].partition("[")[0]
    shared = [key for key in failed.arguments if key in other.arguments and key != at_fault]
    moved = [
        key
        for key in shared
        if failed.arguments[key] != other.arguments[key]
        and kind_of(str(key), history.taxonomy) in (*POINTERS, "name")
    ]
    if failed.role.generic and failed.role != other.role:
        return False
    # With no argument known to be at fault, the one target that changed may be the repair.
    return not moved or (
        field is None and len(moved) == 1 and failed.refusal is not None and failed.refusal.symptom.vague
    )


def change_between(earlier: Action, later: Action, history: History) -> Action | None:
    """The first accepted change, or login, between two steps."""
    between = (
        other for effect in (*sorted(CHANGES), "login", "unknown") for other in history.after(earlier, effect)
    )
    accepted = [other for other in between if other.index < later.index and other.refusal is None]
    return min(accepted, key=lambda other: other.index, default=None)
