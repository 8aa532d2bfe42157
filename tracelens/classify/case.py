"""`Case`: the facts about one refused call that rules read. `Finding`: what a rule makes of them."""

from msgspec import Struct

from tracelens.classify.actions import Action, Refusal
from tracelens.classify.attempts import next_attempt
from tracelens.classify.history import History, Sighting
from tracelens.classify.keys import POINTERS, kind_of
from tracelens.classify.shape import Fault, shape_faults
from tracelens.classify.spelling import spelling_faults
from tracelens.classify.suspects import Suspect, pointers, suspects
from tracelens.classify.symptoms import UNKNOWN
from tracelens.classify.values import mentions, shorten
from tracelens.diagnosis import Prevention


class Finding(Struct, gc=False):
    subtype: str
    evidence: str
    field: str | None = None
    steps: tuple[int, ...] = ()
    certainty: float | None = None
    """The rule's own, where it does not rest on the message; else the symptom's confidence counts."""
    caused_by: int | None = None
    remedy: str | None = None
    """Where the episode shows something more exact than the subtype's remedy."""
    prevention: Prevention | None = None


class Case:
    """Each fact is worked out when a rule first asks for it."""

    def __init__(self, action: Action, refusal: Refusal, history: History) -> None:
        self.action = action
        self.history = history
        self.taxonomy = history.taxonomy
        self.message = refusal.message
        self.symptom = refusal.symptom.name
        self.unread = False
        self.vague = refusal.symptom.vague
        self.category = self.taxonomy.symptoms[self.symptom].category
        self._suspects: list[Suspect] | None = None
        self._pointers: list[Suspect] | None = None
        self._faults: list[Fault] | None = None
        self._misspellings: list[Fault] | None = None
        self._sightings: dict[str, list[Sighting]] = {}
        self._uses: dict[str, list[Action]] = {}
        self._accepted_uses: dict[str, list[Action]] = {}
        self._repairs: dict[str | None, Action | None] = {}

    def disregard_wording(self) -> None:
        """From now on, put the case as if the message gave no reason."""
        self.symptom, self.category = UNKNOWN, self.taxonomy.symptoms[UNKNOWN].category
        self.unread = self.vague = True

    @property
    def says(self) -> str:
        """The tool's words, to quote in evidence."""
        words = shorten(self.message.words, 140)
        return (
            f'{self.action.tool} answered "{words}"'
            if words
            else f"{self.action.tool} failed with no message"
        )

    @property
    def suspects(self) -> list[Suspect]:
        if self._suspects is None:
            self._suspects = suspects(self.action, self.message.text, self.taxonomy)
        return self._suspects

    @property
    def pointers(self) -> list[Suspect]:
        """All the identifiers and references in the call."""
        if self._pointers is None:
            self._pointers = pointers(self.action, self.taxonomy)
        return self._pointers

    @property
    def faults(self) -> list[Fault]:
        """What the tool's schema finds wrong with the call."""
        if self._faults is None:
            self._faults = shape_faults(self.action, self.history.toolbox)
        return self._faults

    @property
    def misspellings(self) -> list[Fault]:
        if self._misspellings is None:
            self._misspellings = spelling_faults(self.action, self.taxonomy)
        return self._misspellings

    def sightings(self, suspect: Suspect) -> list[Sighting]:
        if suspect.value not in self._sightings:
            self._sightings[suspect.value] = self.history.sightings(suspect.value, self.action)
        return self._sightings[suspect.value]

    def uses(self, suspect: Suspect) -> list[Action]:
        if suspect.value not in self._uses:
            self._uses[suspect.value] = self.history.uses(suspect.value, self.action)
        return self._uses[suspect.value]

    def accepted_uses(self, suspect: Suspect) -> list[Action]:
        """The earlier calls with this value that worked."""
        if suspect.value not in self._accepted_uses:
            self._accepted_uses[suspect.value] = [
                use for use in self.uses(suspect) if use.index < self.action.index and use.refusal is None
            ]
        return self._accepted_uses[suspect.value]

    def repair(self, field: str | None = None) -> Action | None:
        """The first later attempt that was accepted. `field`, the argument at fault, may differ in it."""
        if field not in self._repairs:
            self._repairs[field] = next_attempt(self.action, self.history, field, accepted=True)
        return self._repairs[field]

    def names(self, field: str, value: object = None) -> bool:
        """Whether the message names a field, in any spelling, or quotes its value."""
        key = field.rpartition(".")[2].partition("[")[0].lower()
        text = self.message.text.lower()
        if mentions(text, key) or (
            len(key) > 5 and key.replace("_", "") in text.replace("_", "").replace(" ", "")
        ):
            return True
        return isinstance(value, str) and len(value) > 2 and mentions(text, value.lower())

    def named_field(self) -> str | None:
        """The argument that the message is about, if it says."""
        text = self.message.text
        leaves = self.action.leaves[:200]
        quoted = [
            leaf
            for leaf in leaves
            if isinstance(leaf.value, str) and len(leaf.value) > 2 and mentions(text, leaf.value)
        ]
        named = [leaf for leaf in leaves if leaf.key and self.names(leaf.key)]
        both = [leaf for leaf in quoted if any(leaf is other for other in named)]
        whole = [leaf for leaf in named if leaf.field in text]
        found = both or quoted or whole or named
        return (found[0].field or None) if found else None

    def is_pointer(self, suspect: Suspect) -> bool:
        return kind_of(suspect.key, self.taxonomy) in POINTERS
