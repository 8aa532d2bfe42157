"""Rules on what became of a thing: created later, removed, moved or used up."""

from tracelens.classify.actions import Action
from tracelens.classify.case import Case, Finding
from tracelens.classify.keys import POINTERS, kind_of, nouns_of
from tracelens.classify.roles import CHANGES
from tracelens.classify.rules.origin import is_unsupplied
from tracelens.classify.rules.registry import MISSING, rule
from tracelens.classify.suspects import Suspect, pointers
from tracelens.classify.values import as_text, mentions, quote
from tracelens.taxonomy.words import name_words

_DESTINATIONS = frozenset({"destination", "dest", "dst", "to", "new", "target"})


@rule("removed-earlier", *MISSING)
def removed_earlier(case: Case) -> Finding | None:
    """An earlier step deleted, moved or renamed the thing.

    Fails: `delete_event(id="e_7")`, then `patch_event(id="e_7")`
    Works: making the change before the deletion, or using the thing's new place
    """
    for suspect in case.suspects:
        if remover := remover_of(case, suspect):
            fate = "moved" if remover.role.effect == "move" else "removed"
            evidence = f"{suspect} was {fate} by step {remover.index} ({remover.tool})"
            return Finding("after_delete", evidence, suspect.field, (remover.index,), 0.97)
    return None


@rule("container-removed", *MISSING)
def container_removed(case: Case) -> Finding | None:
    """An earlier step deleted, emptied or moved what held the thing.

    Fails: `delete_folder(path="drafts")`, then `read_file(path="drafts/plan.txt")`
    Works: reading the file first
    """
    earlier = case.history.before(case.action, "remove") + case.history.before(case.action, "move")
    removers = [other for other in earlier if not other.refusal]
    for suspect in case.suspects if removers else ():
        holders = [
            (seen.action.index, leaf) for seen in case.sightings(suspect)[-1:] for leaf in seen.action.leaves
        ]
        holders += [(-1, leaf) for leaf in case.action.leaves[:50] if str(leaf.value) != suspect.value]
        names = {
            str(leaf.value): step for step, leaf in holders if kind_of(leaf.key, case.taxonomy) in POINTERS
        }
        parts = suspect.value.split("/")[:20]
        names |= {"/".join(parts[:count]): -1 for count in range(1, len(parts)) if any(parts[:count])}
        for remover in removers:
            for name, seen_at in names.items():
                is_whole = remover.role.effect == "remove" or suspect.value.startswith(f"{name}/")
                if is_whole and seen_at < remover.index and _acts_on(remover, name, case):
                    evidence = (
                        f"{suspect} was in {quote(name)}, which step {remover.index} ({remover.tool}) removed"
                    )
                    return Finding("after_delete", evidence, suspect.field, (remover.index,), 0.9)
    return None


@rule("created-later", *MISSING)
def created_later(case: Case) -> Finding | None:
    """A later step, or one in the same turn, creates the thing.

    Fails: `add_attendee(eventId="new_event")`, then `create_event(...)`
    Works: `create_event(...)`, then `add_attendee` with the id from its result
    """
    action, history = case.action, case.history
    creators = [other for other in history.before(action, "create") if other.sent_with(action)]
    creators = [other for other in creators + history.after(action, "create") if other.refusal is None]
    for suspect in case.suspects if creators else ():
        uses = [use for use in case.accepted_uses(suspect) if not use.sent_with(action)]
        if any(
            (use.role.generic and use.role.effect != "unknown") or str(leaf.value) == suspect.value
            for use in uses
            for leaf in use.leaves
        ):
            continue
        for creator in creators:
            if _creates(creator, suspect, case) or _stands_in_for(creator, suspect, case):
                when = "in the same turn" if creator.sent_with(action) else "later"
                evidence = (
                    f"{suspect} did not exist yet: step {creator.index} ({creator.tool}) creates it {when}"
                )
                return Finding("before_create", evidence, suspect.field, (creator.index,), 0.94)
    return None


@rule("creation-failed", *MISSING)
def creation_failed(case: Case) -> Finding | None:
    """The step that was to create the thing failed, and the agent went on as if it had not.

    Fails: `create_list(name="Trip")`, refused, then `add_item(list="Trip")`
    Works: repairing `create_list` first
    """
    creators = [
        other for other in case.history.before(case.action, "create") if other.tool != case.action.tool
    ]
    for suspect in case.suspects if creators else ():
        if case.sightings(suspect) or case.accepted_uses(suspect):
            continue
        of_kind = [
            other for other in creators if _makes_kind(other, suspect) or _names_new(other, suspect, case)
        ]
        failed = of_kind[0] if of_kind else None
        if not (failed and failed.refusal) or failed.refusal.symptom.name in ("duplicate", "not_found"):
            continue
        if _names_new(failed, suspect, case) or is_unsupplied(case, suspect):
            evidence = f"{suspect} was never created: step {failed.index} ({failed.tool}) had failed"
            return Finding("before_create", evidence, suspect.field, (failed.index,), 0.8, failed.index)
    return None


@rule("used-up", "not_found", "after_delete")
def used_up(case: Case) -> Finding | None:
    """The thing existed, an earlier change used it, and now it is gone.

    Fails: `pay(voucher="v_3")` for a second time
    Works: reading what is left, and paying another way
    """
    for suspect in case.suspects:
        uses = case.accepted_uses(suspect)
        if not (uses and (suspect.named or len(case.suspects) == 1) and uses[-1].role.effect in CHANGES):
            continue
        user, kept = uses[-1], [seen.action.index for seen in case.sightings(suspect)]
        in_same_field = any(
            leaf.key == suspect.key and str(leaf.value) == suspect.value for leaf in user.leaves
        )
        unknown_rival = any(is_unsupplied(case, other) for other in case.suspects if other is not suspect)
        if (
            in_same_field
            and not unknown_rival
            and max(kept, default=-1) <= user.index
            and not _names_new(user, suspect, case)
        ):
            evidence = f"{suspect} was used by step {user.index} ({user.tool}), and is gone now"
            return Finding("after_delete", evidence, suspect.field, (user.index,), 0.85)
    return None


def remover_of(case: Case, suspect: Suspect) -> Action | None:
    """The step that removed or moved the thing, unless it was in use again afterwards."""
    for use in reversed(case.accepted_uses(suspect)):
        if use.role.effect in ("remove", "move") and _acts_on(use, suspect.value, case):
            return None if use.role.effect == "move" and _follows_move(use, case) else use
        if _names_new(use, suspect, case) or (use.role.effect in CHANGES and not suspect.named):
            return None
    return None


def _acts_on(action: Action, value: str, case: Case) -> bool:
    """Whether `value` is what the call acts on, rather than its container or its destination."""
    holding = [leaf for leaf in action.leaves if str(leaf.value).rstrip("/").lower() == value.lower()]
    if not holding:
        words = [
            word.strip("\"'`;").rstrip("/")
            for leaf in action.leaves
            for word in str(leaf.value)[:2000].split()
        ]
        ends_with = any(word == value or word.endswith((f"/{value}", f"={value}")) for word in words)
        return action.role.generic and ends_with and not (action.role.effect == "move" and words[-1] == value)
    targets = [
        target
        for target in pointers(action, case.taxonomy)
        if _DESTINATIONS.isdisjoint(name_words(target.key))
    ]
    of_kind = [target for target in targets if target.nouns & action.role.nouns]
    if not _DESTINATIONS.isdisjoint(name_words(holding[0].key)) and action.role.effect == "move":
        return False
    return not targets or any(target.key == holding[0].key for target in of_kind or targets[-1:])


def _follows_move(move: Action, case: Case) -> bool:
    destinations = {
        str(leaf.value) for leaf in move.leaves if not _DESTINATIONS.isdisjoint(name_words(leaf.key))
    }
    return any(str(leaf.value) in destinations for leaf in case.action.leaves)


def _makes_kind(creator: Action, suspect: Suspect) -> bool:
    """`events_insert` makes events; `events_add_attendees` does not, as it takes an event's id."""
    takes_one = any(leaf.key == suspect.key for leaf in creator.leaves)
    return bool(creator.role.nouns & suspect.nouns) and not takes_one


def _names_new(creator: Action, suspect: Suspect, case: Case) -> bool:
    """Whether a creating call gives the value as the new thing's own name or id."""
    if creator.role.effect != "create":
        return False
    holding = [
        leaf for leaf in creator.leaves if str(leaf.value).lower() == suspect.value.lower().lstrip("#@")
    ]
    if not holding:
        other_command = creator.role.generic and (creator.tool, creator.role) != (
            case.action.tool,
            case.action.role,
        )
        return other_command and any(use is creator for use in case.uses(suspect))
    if creator.tool == case.action.tool:
        return False
    nouns = nouns_of(holding[0].key, case.taxonomy) - {
        "path",
        "file",
        "dir",
        "email",
        "title",
        "summary",
        "filename",
    }
    if "/" in suspect.value and kind_of(holding[0].key, case.taxonomy) == "reference":
        return True  # a creating call that worked with a path where nothing was
    if (
        not nouns
        and kind_of(holding[0].key, case.taxonomy) == "identifier"
        and creator.role.verb in ("add", "issue")
    ):
        return False  # adds an existing thing to something
    return not nouns or bool(nouns & creator.role.nouns)


def _creates(creator: Action, suspect: Suspect, case: Case) -> bool:
    if creator.role.generic and "foreign key" in case.message.text.lower():
        return creator.role != case.action.role and any(
            noun in case.message.text.lower() for noun in creator.role.nouns
        )
    folder = suspect.value.rpartition("/")[0]
    if (
        folder
        and "mkdir" in (creator.role.verb, creator.tool)
        and mentions(as_text(creator.arguments), folder)
    ):
        return True
    if _names_new(creator, suspect, case):
        return not any(sighting.leaf for sighting in case.sightings(suspect))
    if any(use is creator for use in case.uses(suspect)) or case.sightings(suspect):
        return False
    later = case.history.sightings(suspect.value, case.action, later=True)
    first = later[0] if later else None
    return (
        first is not None
        and first.action is creator
        and (creator.tool != case.action.tool or creator.role.generic)
    )


def _stands_in_for(creator: Action, suspect: Suspect, case: Case) -> bool:
    """Whether a made-up value stood for what `creator` makes: sent with it, or replaced by the new id."""
    if creator.tool == case.action.tool or case.sightings(suspect):
        return False
    if creator.sent_with(case.action):
        return _makes_kind(creator, suspect) and is_unsupplied(case, suspect)
    if attempt := case.repair(suspect.field):
        replacements = [str(leaf.value) for leaf in attempt.leaves if leaf.field == suspect.field]
        seen = case.history.sightings(replacements[0], attempt) if replacements else []
        if seen:
            return seen[0].action is creator
    is_next = creator.index <= case.action.index + 2 and case.action.role.effect != "look"
    return not attempt and is_next and _makes_kind(creator, suspect) and is_unsupplied(case, suspect)
