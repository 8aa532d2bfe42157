"""From an episode to its diagnosis."""

from collections.abc import Mapping
from itertools import count, repeat

from msgspec import Struct

from tracelens.classify.actions import Action, judged_text, read_action, refusal_of
from tracelens.classify.ambiguity import estimate_ambiguity
from tracelens.classify.case import Case, Finding
from tracelens.classify.cause import explain_episode
from tracelens.classify.history import History
from tracelens.classify.outcome import Verdict
from tracelens.classify.recovery import trace_recovery
from tracelens.classify.roles import CHANGES
from tracelens.classify.rules import rules_for
from tracelens.classify.silent import audit_changes
from tracelens.classify.toolbox import toolbox_for
from tracelens.diagnosis import Category, Decider, Diagnosis, Failure
from tracelens.taxonomy import Subtype, Taxonomy, load_taxonomy
from tracelens.trace import Call, Episode

USER_CORRECTION = "user-correction"
_MOST_SECONDARY = 5
_UNSURE = 0.65
_MARGIN = 0.25


class Correction(Struct, frozen=True):
    """A user's word on one step."""

    category: Category | None
    subtype: str | None
    """Both are None for a step that did not fail."""
    note: str | None = None


def diagnose(
    episode: Episode, taxonomy: Taxonomy | None = None, corrections: Mapping[int, Correction] | None = None
) -> Diagnosis:
    toolbox = toolbox_for(episode.tools, taxonomy or load_taxonomy())
    actions = list(map(read_action, count(), episode.steps, repeat(toolbox), [*episode.steps[1:], None]))
    history = History(episode, actions, toolbox)
    for index, correction in (corrections or {}).items():
        if correction.subtype is None:
            actions[index].refusal = None
    warnings = list(toolbox.warnings)
    failures = [explain_refusal(action, history, warnings) for action in actions if action.refusal]
    undone: list[Call] = []
    # A verifier that passed the episode outranks the expected calls, which show only one right way.
    if episode.expected is not None and not episode.success:
        audit = audit_changes(history)
        undone = audit.undone
        failures += [
            _failure(action, rule, found, toolbox.taxonomy.subtypes[found.subtype], silent=True)
            for action, rule, found in audit.findings
        ]
    if corrections:
        failures = _corrected(failures, corrections, history)
    if failures:
        failures.sort(key=lambda failure: failure.step_index)
        trace_recovery(failures, history)
        _judge_tool_choice(failures, history)
    diagnosis = Diagnosis(
        failures=failures, ambiguity=episode.ambiguity, warnings=tuple(dict.fromkeys(warnings))
    )
    if episode.ambiguity is None:
        diagnosis.ambiguity = estimate_ambiguity(history)
        diagnosis.ambiguity_inferred = diagnosis.ambiguity is not None
    if episode.success is False and not episode.outage:
        explain_episode(diagnosis, history, undone)
    return diagnosis


def wording_of(episode: Episode, index: int, taxonomy: Taxonomy) -> str:
    """The text by which a step's result is judged, to train on."""
    toolbox = toolbox_for(episode.tools, taxonomy)
    action = read_action(index, episode.steps[index], toolbox)
    refusal = action.refusal or refusal_of(action, Verdict(action.step.result), toolbox)
    return judged_text(action, refusal.message)


def explain_refusal(action: Action, history: History, warnings: list[str]) -> Failure:
    """The first rule's finding on a refused call.

    A rule that crashes is noted in `warnings` and passed over.
    """
    refusal = action.refusal
    assert refusal
    case = Case(action, refusal, history)
    rule, finding = _first_finding(case, warnings)
    if (
        finding.certainty is None
        and refusal.symptom.confidence < _UNSURE
        and refusal.symptom.decided_by == "model"
    ):
        # The wording settles little, so see what the schema and the history say without it.
        blind_rule, blind = _first_finding(Case(action, refusal, history, unread=True), warnings)
        if (blind.certainty or 0) > refusal.symptom.confidence + _MARGIN:
            rule, finding = blind_rule, blind
    failure = _failure(action, rule, finding, history.taxonomy.subtypes[finding.subtype])
    symptom = refusal.symptom
    if finding.certainty is None:
        failure.confidence, failure.decided_by = symptom.confidence, symptom.decided_by
    elif refusal.verdict.by_model and symptom.decided_by == "model":
        failure.decided_by = "model"
    failure.confidence = round(min(failure.confidence * refusal.verdict.confidence, 0.99), 2)
    failure.message = refusal.message.words or None
    failure.secondary = _secondary(case, failure, symptom.cued)
    return failure


def _first_finding(case: Case, warnings: list[str]) -> tuple[str, Finding]:
    for rule in rules_for(case.symptom):
        try:
            if finding := rule.check(case):
                return rule.id, finding
        except Exception as error:
            warnings.append(crash_report(f"rule {rule.id}", error))
    return rule.id, Finding("unknown", case.says, certainty=0.1)


def crash_report(what: str, error: Exception) -> str:
    return f"{what} crashed ({type(error).__name__}: {error}); please report it with this episode"


def _failure(
    action: Action, rule: str, finding: Finding, subtype: Subtype, *, silent: bool = False
) -> Failure:
    decided_by: Decider = "user" if rule == USER_CORRECTION else "rule"
    return Failure(
        step_index=action.index,
        tool_name=action.tool,
        category=subtype.category,
        subtype=subtype.name,
        rule=rule,
        decided_by=decided_by,
        confidence=finding.certainty or 1.0,
        blame=subtype.blame,
        evidence=finding.evidence,
        remedy=finding.remedy or subtype.remedy,
        prevention="lookup" if rule == "slot-taken" else subtype.prevention,
        field=finding.field,
        evidence_steps=finding.steps,
        silent=silent,
        caused_by=finding.caused_by,
    )


def _secondary(case: Case, failure: Failure, symptoms: tuple[str, ...]) -> tuple[str, ...]:
    subtypes = case.taxonomy.subtypes
    found = [
        (subtypes[fault.subtype], fault.evidence)
        for fault in case.faults
        if fault.certain and fault.field != failure.field
    ]
    if failure.category in ("schema", "format") or case.message.items:
        reported = (case.taxonomy.symptoms[name] for name in symptoms)
        found += [
            (subtype, "the message reports this too")
            for subtype in reported
            if subtype.category != failure.category
        ]
    return tuple(
        f"{subtype.category}.{subtype.name}: {evidence}" for subtype, evidence in found[:_MOST_SECONDARY]
    )


def _corrected(
    failures: list[Failure], corrections: Mapping[int, Correction], history: History
) -> list[Failure]:
    by_step = {failure.step_index: failure for failure in failures}
    for index, correction in corrections.items():
        old = by_step.pop(index, None)
        if correction.category is None or correction.subtype is None:
            continue
        action = history.actions[index]
        silent = old is not None and old.silent
        if not silent and action.refusal is None:
            action.refusal = refusal_of(action, Verdict(action.step.result), history.toolbox)
        evidence = correction.note or (
            f"a user corrected this from {old.category}.{old.subtype}"
            if old
            else "a user marked this step as failed"
        )
        finding = Finding(correction.subtype, evidence, old.field if old else None)
        # A user's own subtype outlasts a run without the folder that defines it.
        subtype = history.taxonomy.subtypes.get(correction.subtype) or Subtype(
            correction.category, correction.subtype, "", ""
        )
        by_step[index] = _failure(action, USER_CORRECTION, finding, subtype, silent=silent)
        by_step[index].message = action.refusal.message.words if action.refusal else None
    return list(by_step.values())


def _judge_tool_choice(failures: list[Failure], history: History) -> None:
    expected = history.episode.expected
    if expected is None:
        return
    needed = {call.tool_name for call in expected}
    for failure in failures:
        action = history.actions[failure.step_index]
        if failure.subtype in ("wrong_tool", "unknown_tool"):
            failure.right_tool = False
        elif action.tool in needed or action.step.tool_name in needed or failure.silent:
            failure.right_tool = True
        elif action.role.effect in CHANGES:
            failure.right_tool = False
        # Expected calls often leave look-ups out, so an unlisted one is neither right nor wrong.
