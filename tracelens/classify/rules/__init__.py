"""The rules for refused calls, in the order in which they are tried. The first finding wins."""

from functools import cache

from tracelens.classify.rules import access, form, lifecycle, origin, repair, state, stated
from tracelens.classify.rules.registry import Rule

RULES: tuple[Rule, ...] = (
    stated.program_crashed,
    stated.tool_broke_inside,
    form.unparseable_arguments,
    form.unknown_tool,
    origin.name_for_address,
    form.schema_violation,
    form.misplaced_field,
    form.misspelled_value,
    form.number_in_a_string,
    form.suspect_form,
    access.wrong_target_denied,
    access.login_skipped,
    access.seen_forbidden,
    lifecycle.removed_earlier,
    lifecycle.container_removed,
    lifecycle.created_later,
    lifecycle.creation_failed,
    origin.name_as_id,
    origin.wrong_container,
    access.hidden_target,
    lifecycle.used_up,
    state.worked_later,
    origin.wrong_kind,
    origin.unsupplied_id,
    origin.supplied_id,
    state.slot_taken,
    state.state_changed_earlier,
    repair.repair_shows_fault,
    origin.sole_argument,
    stated.message_states_cause,
    stated.no_clue,
)
if len({rule.id for rule in RULES}) < len(RULES):
    raise ValueError("two rules share an id")


@cache
def rules_for(symptom: str) -> tuple[Rule, ...]:
    return tuple(rule for rule in RULES if not rule.symptoms or symptom in rule.symptoms)
