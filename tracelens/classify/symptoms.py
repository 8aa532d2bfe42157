"""What a message alone says. Cues propose a symptom; the model settles what they leave open."""

from functools import lru_cache

from msgspec import Struct

from tracelens.diagnosis import Decider
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.cues import CueMatch
from tracelens.taxonomy.weights import OK, features
from tracelens.taxonomy.words import NUMBER, STOP, message_words

UNKNOWN = "unknown"

_MOST_WORDS = 120
_STATUS_SYMPTOMS = {
    401: "unauthenticated",
    402: "business_rule",
    403: "access_denied",
    404: "not_found",
    408: "timeout",
    409: "wrong_state",
    410: "after_delete",
    412: "stale_version",
    413: "range",
    423: "wrong_state",
    428: "missing_prerequisite",
    429: "rate_limit",
    504: "timeout",
}
# A message made only of these words says no more than its status.
_EMPTY_WORDS = frozenset(
    """error errors failed failure fail request bad invalid unprocessable entity content http status code with call tool
    operation occurred while running executing execution please try again something went wrong unknown unexpected
    client server internal conflict precondition forbidden unauthorized gone could not be completed processed exception
    was rejected for url arguments argument parameters input validation false found""".split()  # noqa: SIM905
) | {NUMBER, STOP}
_PHRASE_STATUSES = {
    "conflict": 409,
    "precondition": 412,
    "forbidden": 403,
    "unauthorized": 401,
    "gone": 410,
    "internal": 500,
}


class Symptom(Struct, frozen=True, gc=False):
    name: str
    confidence: float
    """The chance that the symptom's category is right, given that the step failed."""
    decided_by: Decider
    failure_chance: float
    """The chance that a result with these words is a failure at all."""
    vague: bool = False
    """The message gives no more than a status."""
    others: tuple[str, ...] = ()
    """Further symptoms that cues found."""


def read_symptom(text: str, status: int | None, taxonomy: Taxonomy) -> Symptom:
    return _symptom_of_words(judged_words(text), status, taxonomy)


@lru_cache(maxsize=4096)
def judged_words(text: str) -> tuple[str, ...]:
    return message_words(text)[:_MOST_WORDS]


def says_only_a_status(words: tuple[str, ...]) -> bool:
    return all(word in _EMPTY_WORDS or word.isdecimal() for word in words)


@lru_cache(maxsize=8192)
def _symptom_of_words(words: tuple[str, ...], status: int | None, taxonomy: Taxonomy) -> Symptom:
    corrected = taxonomy.weights.header.corrected.get(" ".join(words))
    if corrected is not None:
        return Symptom(UNKNOWN if corrected == OK else corrected, 1.0, "user", float(corrected != OK))
    matches = taxonomy.cue_index.find(words)
    if user_match := next((match for match in matches if match.cue.from_user), None):
        return Symptom(user_match.cue.symptom, 0.99, "rule", 1.0)
    failure_chance, chances = taxonomy.weights.predict(features(words, matches))
    if not matches and says_only_a_status(words):
        status = status or next((_PHRASE_STATUSES[word] for word in words if word in _PHRASE_STATUSES), 0)
        name = _STATUS_SYMPTOMS.get(status, "server_error" if status >= 500 else UNKNOWN)
        return Symptom(name, 0.9, "rule", failure_chance if words else 0.0, vague=True)
    return _weigh(matches, chances, failure_chance, taxonomy)


def _weigh(
    matches: list[CueMatch], chances: dict[str, float], failure_chance: float, taxonomy: Taxonomy
) -> Symptom:
    cued = list(dict.fromkeys(match.cue.symptom for match in matches))
    by_category: dict[str, float] = {}
    for symptom, chance in chances.items():
        category = taxonomy.symptoms[symptom].category
        by_category[category] = by_category.get(category, 0.0) + chance
    category = max(by_category, key=by_category.__getitem__)
    in_category = [symptom for symptom in chances if taxonomy.symptoms[symptom].category == category]
    name = max(
        [symptom for symptom in cued if symptom in in_category] or in_category, key=chances.__getitem__
    )
    others = tuple(symptom for symptom in cued if taxonomy.symptoms[symptom].category != category)
    decided_by: Decider = "rule" if name in cued else "model"
    return Symptom(name, by_category[category], decided_by, failure_chance, name == UNKNOWN, others)
