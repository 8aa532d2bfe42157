"""Rules on who may do what: hidden and read-only targets, logins, and denials of the wrong target."""

from tracelens.classify.case import Case, Finding
from tracelens.classify.history import Sighting
from tracelens.classify.matching import Matcher
from tracelens.classify.roles import CHANGES
from tracelens.classify.rules.registry import rule
from tracelens.classify.suspects import Suspect, pointers
from tracelens.classify.values import quote
from tracelens.taxonomy.words import name_words

_TRUE_MARKS = {"hidden": "hidden", "private": "hidden", "restricted": "hidden", "readonly": "read_only"}
_FALSE_MARKS = {
    "accessible": "hidden",
    "visible": "hidden",
    "member": "hidden",
    "hasaccess": "hidden",
    "canview": "hidden",
    "canread": "hidden",
    "canedit": "read_only",
    "canwrite": "read_only",
    "writable": "read_only",
}


@rule("wrong-target-denied", "access_denied")
def wrong_target_denied(case: Case) -> Finding | None:
    """Access is denied, and the expected calls show that the task meant another target.

    Fails: `create_event(calendarId="c_archive")`, denied, where the task expects c_team
    Works: `create_event(calendarId="c_team")`
    """
    expected = [
        call for call in (case.history.episode.expected or ())[:200] if call.tool_name == case.action.tool
    ]
    matcher = Matcher(case.history)
    targets = {suspect.field for suspect in pointers(case.action, case.taxonomy)}
    wrong = [
        [
            difference
            for difference in matcher.differences(call.arguments, case.action)
            if difference.field in targets
        ]
        for call in expected
    ]
    if not wrong or not all(wrong):
        return None
    difference = min(wrong, key=len)[0]
    evidence = f"{difference.field} {quote(difference.sent)} was denied, and the task meant {quote(difference.meant)}"
    return Finding("wrong_entity", evidence, difference.field, certainty=0.93)


@rule("login-skipped", "unauthenticated")
def login_skipped(case: Case) -> Finding | None:
    """The caller is not logged in, and has a login tool that it had not called, or had logged out since.

    Fails: `show_balance()`, answered "not logged in"
    Works: `login(...)`, then `show_balance()`
    """
    action, history = case.action, case.history
    if action.role.effect == "login":
        return None
    logins = [other for other in history.before(action, "login") if not other.sent_with(action)]
    # With a login for each app, only this app's counts.
    own = [other for other in logins if other.role.nouns & action.role.nouns or not other.role.nouns]
    logouts = [other for other in history.before(action, "logout") if other.refusal is None]
    if logouts and (not own or logouts[0].index > own[0].index):
        step = logouts[0].index
        return Finding(
            "missing_prerequisite",
            f"step {step} logged out, and no login followed",
            steps=(step,),
            certainty=0.93,
        )
    offered = [other.tool for other in history.after(action, "login")]
    offered += [name for name in history.toolbox.specs if history.toolbox.role(name).effect == "login"]
    unused = [name for name in offered if all(other.tool != name for other in logins)]
    if own or not (unused or (_asks_for_login(case) and not logins and not history.toolbox.specs)):
        failed = next((other.index for other in own[:1] if other.refusal), None)
        if failed is None:
            return None
        evidence = f"the login in step {failed} had failed, and {case.says}"
        return Finding("unauthenticated", evidence, steps=(failed,), certainty=0.75, caused_by=failed)
    tool = unused[0] if unused else "a login tool"
    evidence = f"{tool} had not been called yet, and {case.says}"
    return Finding(
        "missing_prerequisite", evidence, certainty=0.95 if unused else 0.7, remedy=f"Call {tool} first."
    )


@rule("seen-forbidden", "access_denied")
def seen_forbidden(case: Case) -> Finding | None:
    """Access is denied to a target that an earlier result showed to be read-only or private.

    Fails: `create_event(calendarId="c_holidays")`, after the list showed `accessRole: reader`
    Works: choosing a calendar with `accessRole: writer`, or telling the user
    """
    for suspect in pointers(case.action, case.taxonomy):
        for level in ("read_only", "hidden") if case.action.role.effect != "look" else ("hidden",):
            if marked := marked_as(level, case, suspect):
                step, mark = marked
                evidence = f"{suspect} has {mark} in the result of step {step}"
                return Finding("access_denied", evidence, suspect.field, (step,), 0.99)
    return None


@rule("hidden-target", "not_found", "unknown")
def hidden_target(case: Case) -> Finding | None:
    """Something is "not found" that the episode shows to exist and to be closed to the caller.

    Fails: `get_page(id="p_9")`, after a search showed p_9 with `visibility: private`
    Works: asking its owner for access
    """
    for suspect in case.suspects:
        changes = case.action.role.effect in CHANGES
        marked = None if case.accepted_uses(suspect) else marked_as("hidden", case, suspect)
        marked = marked or (
            marked_as("read_only", case, suspect) if changes and not _lacks_another(case, suspect) else None
        )
        if marked and not _lacks_another(case, suspect):
            evidence = (
                f"{suspect} exists, with {marked[1]} in the result of step {marked[0]}, but {case.says}"
            )
            return Finding("access_denied", evidence, suspect.field, (marked[0],), 0.9)
        for use in case.uses(suspect):
            denied = use.refusal and use.refusal.symptom.name == "access_denied" and use.role.effect == "look"
            if denied and not case.accepted_uses(suspect):
                evidence = f"access to {suspect} is denied in step {use.index}, so it exists, but {case.says}"
                return Finding("access_denied", evidence, suspect.field, (use.index,), 0.85)
    return None


def marked_as(level: str, case: Case, suspect: Suspect) -> tuple[int, str] | None:
    """The latest step whose result marks the thing as `read_only` or `hidden`, and the mark."""
    records = [seen for seen in case.sightings(suspect) if seen.leaf and _is_own_record(case, seen, suspect)]
    for sighting in reversed(records):
        marks = _marks(case, sighting)
        if marks:
            mark = next((text for found, text in marks if found == level), None)
            has_role = any(found == "open" for found, _ in marks)
            return (sighting.action.index, mark) if mark and not has_role else None
    return None


def _is_own_record(case: Case, sighting: Sighting, suspect: Suspect) -> bool:
    assert sighting.leaf
    own_id = case.history.record_id(sighting.leaf.record, "id")
    return str(own_id) == suspect.value or sighting.leaf.key == suspect.key or not suspect.wants_id


def _marks(case: Case, sighting: Sighting) -> list[tuple[str, str]]:
    assert sighting.leaf
    signs = case.taxonomy.signs
    marks = []
    for key, value in list(sighting.leaf.record.items())[:60]:
        name = "".join(name_words(str(key))).removeprefix("is")
        text = f"{key} {quote(value)}"
        if isinstance(value, bool):
            if level := (_TRUE_MARKS if value else _FALSE_MARKS).get(name):
                marks.append((level, text))
        elif (
            isinstance(value, str)
            and name.removeprefix("my").removeprefix("your") in signs["records.access_keys"]
        ):
            word = "".join(name_words(value))
            levels = [level for level in ("read_only", "hidden") if word in signs[f"records.{level}"]]
            marks += [(level, text) for level in levels]
            if word in ("owner", "writer", "admin", "editor", "write"):
                marks.append(("open", text))
    return marks


def _lacks_another(case: Case, suspect: Suspect) -> bool:
    """Whether another identifier in the call was never seen, and so explains "not found" better."""
    return any(
        other.wants_id and not case.sightings(other) and not case.history.user_gave(other.value, case.action)
        for other in case.suspects
        if other is not suspect
    )


def _asks_for_login(case: Case) -> bool:
    words = "".join(name_words(case.message.words))
    return case.message.status is None and any(
        cue in words for cue in ("login", "loggedin", "signin", "signedin", "登录")
    )
