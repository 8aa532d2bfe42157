"""Rules on who may do what: hidden and read-only targets, logins, and denials of the wrong target."""

import re
from functools import lru_cache
from itertools import islice

from tracelens.classify.actions import Action
from tracelens.classify.case import Case, Finding
from tracelens.classify.history import Sighting
from tracelens.classify.keys import looks_like_id
from tracelens.classify.matching import Matcher
from tracelens.classify.roles import CHANGES
from tracelens.classify.rules.origin import is_unsupplied
from tracelens.classify.rules.registry import rule
from tracelens.classify.suspects import Suspect, pointers
from tracelens.classify.values import find_word, mentions, quote
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.words import message_words, name_words

_MISSING_NOUN = re.compile(r"\b([a-z]{3,30}) not found")
_SCOPED_TO_CALLER = re.compile(
    r"for (?:this |the )?(?:user|caller|account)|access|permission|visible|authoriz", re.IGNORECASE
)
_GRANTEES = frozenset({"scope", "principal", "user", "grantee", "email"})
_RIGHTS = ("permissions", "capabilities")
_WRITE_RIGHTS = frozenset({"push", "write", "edit", "canedit", "canwrite", "update"})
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
    if not expected:
        return None
    matcher = Matcher(case.history)
    targets = {suspect.field for suspect in case.pointers}
    targets |= {
        leaf.field for leaf in case.action.leaves if case.action.role.generic or "/" in str(leaf.value)
    }
    wrong = [
        [
            difference
            for difference in matcher.differences(call.arguments, case.action)
            if difference.field in targets
        ]
        for call in expected
    ]
    if not all(wrong):
        return None
    difference = min(wrong, key=len)[0]
    sent, meant = quote(difference.sent), quote(difference.meant)
    evidence = f"{difference.field} {sent} was denied, and the task meant {meant}"
    return Finding("wrong_entity", evidence, difference.field, certainty=0.93)


@rule("login-skipped", "unauthenticated", "access_denied", "expired_credentials")
def login_skipped(case: Case) -> Finding | None:
    """The caller is not logged in, and has a login tool that it had not called, or had logged out since.

    Fails: `show_balance()`, answered "not logged in"
    Works: `login(...)`, then `show_balance()`
    """
    action, history = case.action, case.history
    is_unauthenticated = case.symptom == "unauthenticated" or case.message.status == 401
    if action.role.effect == "login" or not is_unauthenticated:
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
    offered = [other.tool for other in history.after(action, "login") if not other.refusal]
    offered += [name for name in history.toolbox.specs if history.toolbox.role(name).effect == "login"]
    unused = [name for name in offered if all(other.tool != name for other in logins)]
    if case.symptom == "expired_credentials" and "invalid" not in case.message.text.lower():
        return None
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
    for suspect in case.pointers:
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
    for suspect in sorted(case.suspects, key=lambda suspect: not suspect.wants_id):
        if not _lacks_another(case, suspect) and (finding := _closed_to_caller(case, suspect)):
            return finding
    return None


def _closed_to_caller(case: Case, suspect: Suspect) -> Finding | None:
    def found(fact: str, step: int | None, certainty: float) -> Finding:
        steps = () if step is None else (step,)
        return Finding(
            "access_denied", f"{suspect} exists, {fact}, but {case.says}", suspect.field, steps, certainty
        )

    # A message such as "comment not found" is not about the issue that holds the comment.
    about = not suspect.named and _MISSING_NOUN.search(" ".join(name_words(case.message.words)))
    if about and about[1] not in (*suspect.nouns, "resource", "error", "object", "found"):
        return None
    worked = [
        use for use in case.accepted_uses(suspect) if any(leaf.key == suspect.key for leaf in use.leaves)
    ]
    marked = None if worked else marked_as("hidden", case, suspect)
    if marked := marked or (
        marked_as("read_only", case, suspect) if case.action.role.effect in CHANGES else None
    ):
        return found(f"with {marked[1]} in the result of step {marked[0]}", marked[0], 0.9)
    if worked:
        return None
    for use in case.uses(suspect):
        if _denies(use, suspect, case):
            return found(f"as step {use.index} is denied access to it", use.index, 0.85)
    seen = case.sightings(suspect)
    texts = [
        (sighting.action.index, case.history.result_text(sighting.action))
        for sighting in seen
        if sighting.leaf is None
    ]
    for step, text in [(None, case.history.said_before(case.action)), *texts]:
        if words := _said_to_be_closed(case, text, suspect.value):
            where = "the request" if step is None else f"the result of step {step}"
            return found(f"and {where} says {quote(words)}", step, 0.8)
    if seen and _SCOPED_TO_CALLER.search(case.message.words) and not any(map(case.history.is_name, seen)):
        return found(f"as the result of step {seen[0].action.index} shows", seen[0].action.index, 0.65)
    return None


def _denies(action: Action, suspect: Suspect, case: Case) -> bool:
    """Whether a step is surely denied access to this very thing."""
    refusal = action.refusal
    if (
        not refusal
        or refusal.symptom.name != "access_denied"
        or refusal.symptom.confidence < 0.8
        or " " in suspect.value
    ):
        return False
    is_sole_target = [target.value for target in pointers(action, case.taxonomy)] == [suspect.value]
    return is_sole_target or (suspect.wants_id and mentions(refusal.message.text, suspect.value))


def _said_to_be_closed(case: Case, text: str, value: str) -> str | None:
    """The words near a mention of the value which say that it is private or not shared."""
    position = find_word(text.lower(), value.lower())
    if position < 0 or not (looks_like_id(value) or any(mark in value for mark in "-_@/")):
        return None
    nearby = text[max(0, position - 100) : position] + " " + text[position + len(value) :][:130]
    words = message_words(nearby)
    for at, word in enumerate(words):
        if word in case.taxonomy.signs["records.closed_off"] and words[at + 1 : at + 2] != ("false",):
            return word
        negations = (
            [back for back in range(max(0, at - 3), at) if words[back] in ("not", "no", "never")]
            if word in case.taxonomy.signs["records.closed_unless"]
            else []
        )
        if negations:
            return " ".join(words[negations[0] : at + 1])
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
    if "email" in suspect.key.lower():
        return False  # a person, even where their calendar has the same id
    return str(own_id) == suspect.value or sighting.leaf.key == suspect.key or not suspect.wants_id


def _marks(case: Case, sighting: Sighting) -> list[tuple[str, str]]:
    assert sighting.leaf
    signs = case.taxonomy.signs
    marks = []
    for key, value in islice(sighting.leaf.record.items(), 60):
        if not (name := _telling_name(key, case.taxonomy)):
            continue
        if name == "role" and not _GRANTEES.isdisjoint(sighting.leaf.record):
            continue  # the role that a rule grants to someone else
        text = f"{key} {quote(value)}"
        if isinstance(value, dict) and name in _RIGHTS:
            denied = [
                right
                for right, held in value.items()
                if held is False and "".join(name_words(str(right))) in _WRITE_RIGHTS
            ]
            marks += [("read_only", f"{key}.{right} false") for right in denied[:1]]
        elif isinstance(value, bool):
            if level := (_TRUE_MARKS if value else _FALSE_MARKS).get(name):
                marks.append((level, text))
        elif isinstance(value, str) and _is_access_key(name, case.taxonomy):
            word = "".join(name_words(value))
            levels = [level for level in ("read_only", "hidden") if word in signs[f"records.{level}"]]
            marks += [(level, text) for level in levels]
            if word in ("owner", "writer", "admin", "editor", "write"):
                marks.append(("open", text))
    return marks


@lru_cache(maxsize=4096)
def _telling_name(key: object, taxonomy: Taxonomy) -> str | None:
    """A record's key in one plain word, if it may tell of access."""
    name = "".join(name_words(str(key))).removeprefix("is")
    return name if name in (*_RIGHTS, *_TRUE_MARKS, *_FALSE_MARKS) or _is_access_key(name, taxonomy) else None


def _is_access_key(name: str, taxonomy: Taxonomy) -> bool:
    return name.removeprefix("my").removeprefix("your") in taxonomy.signs["records.access_keys"]


def _lacks_another(case: Case, suspect: Suspect) -> bool:
    """Whether another identifier in the call was never seen, and so explains "not found" better."""
    return any(
        other.wants_id and (" " in other.value or is_unsupplied(case, other))
        for other in case.suspects
        if other is not suspect
    )


def _asks_for_login(case: Case) -> bool:
    words = "".join(name_words(case.message.words))
    return case.message.status is None and any(
        cue in words for cue in ("login", "loggedin", "signin", "signedin", "登录")
    )
