"""What a rule is: a stable id, the symptoms that it looks at, and a function from a case to a finding."""

from collections.abc import Callable
from dataclasses import dataclass

from tracelens.classify.case import Case, Finding

Check = Callable[[Case], Finding | None]

SCHEMA = (
    "missing_field",
    "wrong_type",
    "wrong_nesting",
    "unknown_field",
    "invalid_enum",
    "unparseable_arguments",
)
FORMAT = ("datetime", "missing_offset", "timezone", "email", "recurrence", "syntax", "range")
MISSING = ("not_found", "invalid_id", "after_delete", "wrong_entity", "unknown")
"""Symptoms behind which may be an identifier that answers to nothing."""


@dataclass(frozen=True)
class Rule:
    id: str
    """Stored beside each finding, so never renamed or reused."""
    symptoms: frozenset[str]
    """Empty for all."""
    check: Check
    """Its docstring is the manual: a summary, then `Fails:` and `Works:`."""


def rule(rule_id: str, *symptoms: str) -> Callable[[Check], Rule]:
    return lambda check: Rule(rule_id, frozenset(symptoms), check)
