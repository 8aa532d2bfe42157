"""Silent failures: accepted changes that the expected calls show to be wrong."""

from collections import defaultdict
from itertools import islice
from typing import Any

from msgspec import Struct

from tracelens.classify.actions import Action
from tracelens.classify.case import Finding
from tracelens.classify.history import NEARBY, History
from tracelens.classify.keys import POINTERS, kind_of, nouns_of
from tracelens.classify.matching import Difference, Matcher
from tracelens.classify.roles import CHANGES
from tracelens.classify.values import as_text, leaves, mentions, quote
from tracelens.trace import Call

WRONG_ARGUMENTS = "wrong-change"
UNCALLED_FOR = "uncalled-for-change"
SILENT_RULES = {
    WRONG_ARGUMENTS: """An accepted change has other arguments than the expected call, and was not put right.

    Fails: `create_event(start="…T14:00:00Z")`, where the task meant 14:00 in New York
    Works: `create_event(start="…T14:00:00-05:00")`
    """,
    UNCALLED_FOR: """An accepted change answers to no expected call, and was not undone.

    Fails: `cancel_order(id="o_1")`, where the task was to change its address
    Works: `update_address(id="o_1", ...)`
    """,
}
_OPPOSITES = frozenset(
    {
        ("enable", "disable"),
        ("activate", "deactivate"),
        ("suspend", "resume"),
        ("start", "stop"),
        ("close", "reopen"),
    }
    | {(verb, "restore") for verb in ("archive", "delete", "trash")}
)


class Audit(Struct, gc=False):
    """The accepted changes of an episode, held against the expected ones."""

    findings: list[tuple[Action, str, Finding]]
    """Each wrong change, with the id of its rule."""
    undone: list[Call]
    """The expected changes that no accepted call answers to."""


def audit_changes(history: History) -> Audit:
    toolbox = history.toolbox
    expected = [
        call
        for call in history.episode.expected or ()
        if toolbox.role(call.tool_name).effect in (*CHANGES, "unknown")
        and not toolbox.role(call.tool_name).runs_code
    ]
    wanted_tools = {call.tool_name for call in expected}
    changes = [
        action
        for action in history.actions
        if action.refusal is None
        and not action.role.runs_code  # no two programs can be compared
        and (
            action.role.effect in CHANGES or (action.tool in wanted_tools and action.role.effect == "unknown")
        )
        and (action.step.result is not None or action.step.ok)
    ]
    if not changes:
        return Audit([], expected)
    return _Auditor(history, expected, changes).audit()


class _Auditor:
    def __init__(self, history: History, expected: list[Call], changes: list[Action]) -> None:
        self._changes = changes
        self._places = {action.index: place for place, action in enumerate(changes)}
        self._history = history
        self._matcher = Matcher(history)
        self._open: dict[str, dict[int, Call]] = defaultdict(dict)
        self._by_spelling: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in expected:
            self._open[call.tool_name][id(call)] = call
            if len(expected) > NEARBY:
                self._by_spelling[call.tool_name, as_text(call.arguments)].append(call)
        self._met: set[int] = set()
        self._excused: set[int] = set()
        self._known_targets: dict[int, list[str]] = {}

    def audit(self) -> Audit:
        strays = []
        for action in self._changes:
            nearest = self._nearest(action)
            if nearest and not nearest[1]:
                self._close(nearest[0])
                self._met.add(action.index)
            else:
                strays.append((action, nearest))
        strays = [(action, nearest) for action, nearest in strays if not self._is_harmless(action)]
        findings = []
        # The closest calls choose their expected ones first; of equals, the last, whose effect stands.
        for action, nearest in sorted(strays, key=lambda stray: (_distance(stray[1]), -stray[0].index)):
            if action.index not in self._excused:
                if nearest and id(nearest[0]) not in self._open[nearest[0].tool_name]:
                    nearest = self._nearest(action)
                if found := self._accuse(action, nearest):
                    findings.append((action, *found))
        findings = [found for found in findings if found[0].index not in self._excused]
        return Audit(findings, [call for calls in self._open.values() for call in calls.values()])

    def _after(self, action: Action) -> list[Action]:
        place = self._places[action.index] + 1
        return self._changes[place : place + NEARBY]

    def _nearest(self, action: Action) -> tuple[Call, list[Difference]] | None:
        still_open = self._open.get(action.tool, {})
        # Of very many open calls only the first are compared, and those that are spelled the same.
        twins = (
            self._by_spelling.get((action.tool, as_text(action.arguments)), []) if self._by_spelling else []
        )
        while twins and id(twins[-1]) not in still_open:
            twins.pop()
        calls = twins[-1:] or list(islice(still_open.values(), NEARBY)) or self._synonyms(action)
        for call in calls:
            if call.arguments == action.arguments:
                return call, []
        compared = [(call, self._matcher.differences(call.arguments, action)) for call in calls]
        return min(compared, key=_distance, default=None)

    def _synonyms(self, action: Action) -> list[Call]:
        """Open calls of a tool that does the same to the same thing, as `patch_event` does for
        `update_event`.
        """
        role = self._history.toolbox.role
        same = (action.role.effect, action.role.nouns)
        general = {"update", "patch", "edit", "modify", "create", "insert", "add", "delete", "remove"}
        return [
            call
            for tool, calls in self._open.items()
            if (role(tool).effect, role(tool).nouns) == same
            and {role(tool).verb, action.role.verb} <= general
            for call in islice(calls.values(), NEARBY)
        ]

    def _close(self, call: Call) -> None:
        del self._open[call.tool_name][id(call)]

    def _is_harmless(self, action: Action) -> bool:
        """Whether a change was later undone or overwritten by the right one, or only repeats it."""
        if action.index in self._excused:
            return True
        for later in self._after(action):
            if self._undoes(later, action):
                self._excused.add(later.index)
                return True
            if later.index in self._met and self._overwrites(later, action):
                return True
        place = self._places[action.index]
        met = (other for other in self._changes[max(0, place - NEARBY) : place] if other.index in self._met)
        return action.role.effect != "create" and any(
            (other.tool, other.arguments) == (action.tool, action.arguments) for other in met
        )

    def _undoes(self, later: Action, action: Action) -> bool:
        is_removal = (action.role.effect, later.role.effect) == ("create", "remove")
        verbs = (action.role.verb, later.role.verb)
        is_opposite = verbs in _OPPOSITES or verbs[::-1] in _OPPOSITES or f"un{min(verbs, key=len)}" in verbs
        return (is_removal or is_opposite) and later.index not in self._met and self._concerns(later, action)

    def _overwrites(self, later: Action, action: Action) -> bool:
        if later.tool != action.tool or action.role.effect not in ("change", "move"):
            return False
        sets_all = isinstance(action.arguments, dict) and action.arguments.keys() <= later.arguments.keys()
        return sets_all and self._targets(later) == self._targets(action)

    def _targets(self, action: Action) -> list[str]:
        """The thing that a change acts on: its identifiers of the tool's own kind, else all at the
        top level.
        """
        if action.index not in self._known_targets:
            taxonomy = self._history.taxonomy
            arguments = action.arguments if isinstance(action.arguments, dict) else {}
            keys = [
                key
                for key, value in arguments.items()
                if type(value) in (str, int) and kind_of(key, taxonomy) in POINTERS
            ]
            own = [key for key in keys if (nouns_of(key, taxonomy) or action.role.nouns) & action.role.nouns]
            self._known_targets[action.index] = sorted(str(arguments[key]) for key in own or keys)
        return self._known_targets[action.index]

    def _concerns(self, later: Action, action: Action) -> bool:
        """Whether a later call acts on what `action` made or changed."""
        targets = self._targets(later)
        if action.role.effect != "create":
            return bool(targets) and targets == self._targets(action)
        result = as_text(action.step.result)
        made = [
            target
            for target in targets
            if mentions(result, target) and not self._history.sightings(target, action)
        ]
        return bool(made) or (
            bool(targets) and later.role.nouns == action.role.nouns and targets == self._targets(action)
        )

    def _accuse(
        self, action: Action, nearest: tuple[Call, list[Difference]] | None
    ) -> tuple[str, Finding] | None:
        if nearest is None:
            evidence = f"{action.tool} made a change that none of the expected calls makes"
            if targets := self._targets(action):
                evidence = f"{action.tool} on {quote(targets[0])} is a change that no expected call makes"
            return UNCALLED_FOR, Finding("wrong_tool", evidence, certainty=0.85)
        call, differences = nearest
        self._close(call)
        follow_ups = self._follow_ups(action)
        standing = [difference for difference in differences if not self._put_right(difference, follow_ups)]
        if not standing:
            return None
        subtype, difference = min(
            ((self._subtype(found), found) for found in standing), key=lambda pair: pair[0]
        )
        sent = "was left out" if difference.sent is None else f"was {quote(difference.sent)}"
        evidence = f"{difference.field} {sent}, but the task meant {quote(difference.meant)}"
        return WRONG_ARGUMENTS, Finding(subtype, evidence, difference.field, certainty=0.9)

    def _follow_ups(self, action: Action) -> list[Action]:
        """The later changes to the same thing that answer to no expected call of their own."""
        return [
            later
            for later in self._after(action)
            if later.index not in self._met and later.role.effect != "remove"
            if not (later.tool == action.tool and later.role.effect == "create")
            and self._concerns(later, action)
        ]

    def _put_right(self, difference: Difference, follow_ups: list[Action]) -> bool:
        for later in follow_ups:
            if self._supplies(later, difference):
                self._excused.add(later.index)
                return True
        return False

    def _supplies(self, later: Action, difference: Difference) -> bool:
        meant: Any = difference.meant
        for part in reversed(difference.path):
            meant = {part: meant} if isinstance(part, str) else [meant]
        sets_field = isinstance(later.arguments, dict) and difference.path[0] in later.arguments
        if sets_field and not self._matcher.differences(meant, later):
            return True
        # Another tool may name the field otherwise, as `add_attendee(email=...)` does for `attendees`.
        lacking = {str(leaf.value) for leaf in leaves(difference.meant)} - {
            str(leaf.value) for leaf in leaves(difference.sent)
        }
        given = {str(leaf.value) for leaf in later.leaves}
        return bool(lacking) and lacking <= given and all(len(value) > 3 for value in lacking)

    def _subtype(self, difference: Difference) -> str:
        kind = kind_of(difference.key, self._history.taxonomy)
        parent_is_time = (
            len(difference.path) > 1 and kind_of(str(difference.path[-2]), self._history.taxonomy) == "time"
        )
        return (
            "wrong_entity"
            if kind in POINTERS or "@" in str(difference.meant)[:200]
            else "wrong_time"
            if kind == "time" or parent_is_time
            else "wrong_value"
        )


def _distance(compared: tuple[Call, list[Difference]] | None) -> int:
    """A wrong top-level argument weighs more than the details within one."""
    if compared is None:
        return 1 << 30
    return len({difference.path[0] for difference in compared[1]}) * 10 + len(compared[1])
