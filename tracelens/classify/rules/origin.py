"""Rules on where an identifier came from: a name, another kind of thing, the user, or nobody."""

import re

from tracelens.classify.case import Case, Finding
from tracelens.classify.history import Sighting
from tracelens.classify.keys import is_name_key, is_placeholder, kind_of, looks_like_id
from tracelens.classify.rules.registry import MISSING, rule
from tracelens.classify.suspects import Suspect, values_of
from tracelens.classify.values import Leaf, quote
from tracelens.taxonomy.words import name_words

_QUERY_KEYS = ("q", "query", "filter", "jql", "expression", "pattern")
_ADDRESSEES = frozenset(
    {"to", "cc", "bcc", "recipient", "recipients", "attendee", "attendees", "participants", "emails"}
)


@rule("name-for-address", "email", "syntax", "wrong_type", "invalid_enum", "missing_field", "unknown")
def name_for_address(case: Case) -> Finding | None:
    """An identifier or address is refused for its spelling, because it is a name or a placeholder.

    Fails: `invite(email="Dana Whitlock")`, answered "invalid email"
    Works: `find_person(name="Dana Whitlock")`, then `invite(email="dana@example.com")`
    """
    if case.symptom == "wrong_type" and re.search("array|list|object", case.message.text, re.IGNORECASE):
        return None
    addresses = {fault.field for fault in case.faults if fault.subtype == "email"}
    # With no reason given, only an address can be seen to be misspelled.
    blames_ids = case.symptom != "unknown"

    def is_address(field: str, key: str) -> bool:
        words = name_words(key)
        for_people = case.symptom == "email" and not _ADDRESSEES.isdisjoint(words)
        return field in addresses or words[-1:] == ("email",) or for_people

    def may_be_at_fault(leaf: Leaf) -> bool:
        return (blames_ids and kind_of(leaf.key, case.taxonomy) == "identifier") or is_address(
            leaf.field, leaf.key
        )

    for suspect in values_of(case.action, case.taxonomy, may_be_at_fault):
        if " at " in suspect.value or "@" in suspect.value:
            continue
        if case.symptom in ("invalid_enum", "missing_field") and suspect.value not in case.message.text:
            continue
        named = case.names(suspect.field, suspect.value)
        finding = None
        if is_address(suspect.field, suspect.key):
            if named or case.symptom in ("email", "unknown"):
                suspect.wants_id = True
                finding = as_name(case, suspect, single_word=suspect.value.istitle())
        elif named or (case.symptom == "syntax" and len(case.action.leaves) == 1):
            finding = as_name(case, suspect)
        if finding:
            return finding
    return None


@rule("name-as-id", *MISSING)
def name_as_id(case: Case) -> Finding | None:
    """A display name, a description or a placeholder stands where an identifier belongs.

    Fails: `list_events(calendarId="Platform Engineering")`
    Works: `list_events(calendarId="c_81f2")`, the id that `list_calendars` shows for that name
    """
    found = (as_name(case, suspect) for suspect in case.suspects if not case.accepted_uses(suspect))
    return next(filter(None, found), None)


@rule("wrong-container", *MISSING)
def wrong_container(case: Case) -> Finding | None:
    """The identifier is real, but it was seen in another container than the call names.

    Fails: `get_event(calendarId="c_2", eventId="e_7")`, after `list_events(calendarId="c_1")` showed e_7
    Works: `get_event(calendarId="c_1", eventId="e_7")`
    """
    for suspect in case.suspects:
        seen = [sighting for sighting in case.sightings(suspect) if _shows_id(case, sighting, suspect)]
        elsewhere = [_other_container(case, suspect, sighting) for sighting in seen]
        if seen and all(elsewhere):
            step = seen[-1].action.index
            evidence = f"{suspect} was seen in step {step} {elsewhere[-1]}"
            return Finding("wrong_entity", evidence, suspect.field, (step,), 0.93)
    return None


@rule("wrong-kind", *MISSING)
def wrong_kind(case: Case) -> Finding | None:
    """The identifier is real, but of another kind of thing than the field takes.

    Fails: `get_order(order_id="p_55")`, where p_55 was a `product_id`
    Works: `get_order(order_id="o_12")`
    """
    for suspect in case.suspects:
        seen = [sighting for sighting in case.sightings(suspect) if _shows_id(case, sighting, suspect)]
        kinds = [case.history.nouns(sighting) for sighting in seen]
        differs = (
            seen
            and suspect.nouns
            and (suspect.field == suspect.key or suspect.key != "id")
            and all(kind and kind.isdisjoint(suspect.nouns) for kind in kinds)
        )
        if differs and not any(
            use.role.nouns == case.action.role.nouns for use in case.accepted_uses(suspect)
        ):
            step, place = seen[0].action.index, seen[0].leaf.field if seen[0].leaf else ""
            where = f"{place} in the result of step {step} ({seen[0].action.tool})"
            evidence = f"{suspect} identifies another kind of thing: it is {where}"
            return Finding(
                "wrong_entity", evidence, suspect.field, (step,), 0.6 if case.symptom == "unknown" else 0.92
            )
    return None


@rule("unsupplied-id", "not_found", "invalid_id", "unknown")
def unsupplied_id(case: Case) -> Finding | None:
    """The identifier appears nowhere earlier: not in the request, not in any result.

    Fails: `get_ticket(id="T-1001")` as the first step, with no such id in the request
    Works: `search_tickets(query="printer")`, then `get_ticket` with an id from the result
    """
    for suspect in case.suspects:
        if case.symptom == "unknown" and not (suspect.wants_id and _replaced_later(case, suspect)):
            continue
        if is_unsupplied(case, suspect):
            failed_lookups = [
                other for other in case.history.before(case.action, "look")[:1] if other.refusal
            ]
            cause = next((other.index for other in failed_lookups if other.tool != case.action.tool), None)
            evidence = f"{suspect} appears neither in the request nor in any earlier result"
            repaired = case.symptom == "unknown" and case.repair(suspect.field)
            return Finding("invented_id", evidence, suspect.field, (), 0.85 if repaired else None, cause)
    return None


@rule("supplied-id", "not_found", "invalid_id")
def supplied_id(case: Case) -> Finding | None:
    """The user or a result supplied the identifier, and nothing answers to it.

    Fails: `get_order(id="A-77")`, as the user wrote it, answered "order not found"
    Works: `list_orders()` to find the order, or asking the user
    """
    for suspect in sorted(case.suspects, key=lambda suspect: bool(case.accepted_uses(suspect))):
        if seen := case.sightings(suspect):
            step = seen[-1].action.index
            return Finding(
                "not_found",
                f"{suspect} came from the result of step {step}, but {case.says}",
                suspect.field,
                (step,),
            )
        if case.history.user_gave(suspect.value, case.action):
            return Finding("not_found", f"{suspect} came from the user, but {case.says}", suspect.field)
    return None


@rule("sole-argument", "unknown")
def sole_argument(case: Case) -> Finding | None:
    """The status blames the request, which holds nothing but one identifier or one query.

    Fails: `track_parcel(reference="ZX81")`, answered "400 Bad Request"
    Works: asking the user to check the reference
    """
    if case.message.status not in (400, 422) or len(case.action.leaves) != 1:
        return None
    [leaf] = case.action.leaves
    fact = f"is all that the call holds, and {case.says}"
    if leaf.key in _QUERY_KEYS:
        return Finding("syntax", f"{leaf.field} {quote(leaf.value)} {fact}", leaf.field, certainty=0.65)
    for target in case.pointers:
        if not case.accepted_uses(target):
            subtype = "invented_id" if is_unsupplied(case, target) else "not_found"
            return Finding(subtype, f"{target} {fact}", target.field, certainty=0.55)
    return None


def is_unsupplied(case: Case, suspect: Suspect) -> bool:
    history, value = case.history, suspect.value
    if value.lower() in case.taxonomy.signs["arguments.self_aliases"]:
        return False
    if history.user_gave(value, case.action) or case.sightings(suspect) or case.accepted_uses(suspect):
        return False
    parts = value.split(":") if value.count(":") == 1 else [value]
    # An id such as `user:dana@example.com` is put together from parts that were supplied.
    return not history.hinted(value, case.action) and not all(
        part != value
        and (
            history.user_gave(part, case.action)
            or history.sightings(part, case.action)
            or history.hinted(part, case.action)
        )
        for part in parts
    )


def _replaced_later(case: Case, suspect: Suspect) -> bool:
    """With no reason given, an unknown id is at fault unless a call that worked kept it."""
    if accepted := case.repair(suspect.field):
        return all(str(leaf.value) != suspect.value for leaf in accepted.leaves)
    return case.message.status is None and case.action.role.effect != "create"


def as_name(case: Case, suspect: Suspect, *, single_word: bool = False) -> Finding | None:
    if suspect.value.lower() in case.taxonomy.signs["arguments.self_aliases"]:
        return None
    seen = case.sightings(suspect) or case.history.sightings(suspect.value, case.action, later=True)
    if any(_shows_id(case, sighting, suspect) for sighting in seen):
        return None
    for sighting in seen:
        if (
            sighting.leaf
            and case.history.is_name(sighting)
            and case.is_pointer(suspect)
            and sighting.leaf.key != suspect.key
        ):
            real = case.history.record_id(sighting.leaf.record, suspect.key)
            if real is not None and str(real) != suspect.value:
                step = sighting.action.index
                evidence = f"{suspect} is the name of {real} in the result of step {step}, not its id"
                remedy = f"Send {quote(real)}, which step {step} shows for that name."
                return Finding("name_as_id", evidence, suspect.field, (step,), 0.98, remedy=remedy)
    takes_id = suspect.wants_id or case.symptom == "invalid_id" or _was_looked_up(case, suspect)
    if takes_id and is_placeholder(suspect.value):
        return Finding(
            "invented_id", f"{suspect} is a placeholder, not an identifier", suspect.field, certainty=0.95
        )
    words = suspect.value.replace("'", "").split()
    is_phrase = (
        len(words) > 1
        and sum(word.isalpha() for word in words) * 2 > len(words)
        and not {"at", "dot"} & set(words)
    )
    from_request = (
        suspect.wants_id
        and suspect.value.isalpha()
        and not suspect.value.isupper()
        and case.history.user_gave(suspect.value, case.action)
    )
    names_new_thing = case.action.role.effect == "create" and suspect.key in ("id", "name")
    if (
        takes_id
        and "@" not in suspect.value
        and not names_new_thing
        and (is_phrase or single_word or from_request)
    ):
        return Finding(
            "name_as_id",
            f"{suspect} is a name or a description, not an identifier",
            suspect.field,
            certainty=0.95,
        )
    return None


def _was_looked_up(case: Case, suspect: Suspect) -> bool:
    """Whether the call that later worked had an identifier in this field."""
    repair = case.repair(suspect.field) if " " in suspect.value else None
    return repair is not None and any(
        leaf.field == suspect.field and looks_like_id(leaf.value) for leaf in repair.leaves
    )


def _shows_id(case: Case, sighting: Sighting, suspect: Suspect) -> bool:
    if sighting.leaf is None or (case.history.is_name(sighting) and sighting.leaf.key != suspect.key):
        return False
    return (
        sighting.leaf.key == suspect.key
        or kind_of(sighting.leaf.key, case.taxonomy) == "identifier"
        or looks_like_id(suspect.value)
    )


def _other_container(case: Case, suspect: Suspect, sighting: Sighting) -> str | None:
    """How the sighting's container differs from the one in the call, if it does."""
    seen_in = {**(sighting.leaf.record if sighting.leaf else {})}
    if isinstance(sighting.action.arguments, dict):
        seen_in = {**sighting.action.arguments, **seen_in}
    aliases = case.taxonomy.signs["arguments.self_aliases"]
    for container in case.pointers:
        there = None if is_name_key(container.key, case.taxonomy) else seen_in.get(container.key)
        if container.key != suspect.key and isinstance(there, (str, int)) and str(there) != container.value:
            if container.value in aliases and _is_primary(case, str(there)):
                continue
            return f"under {container.key} {quote(there)}, not {quote(container.value)}"
    return None


def _is_primary(case: Case, value: str) -> bool:
    seen = case.history.sightings(value, case.action)
    return any(sighting.leaf and sighting.leaf.record.get("primary") is True for sighting in seen)
