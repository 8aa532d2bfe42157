"""How often each scripted agent errs, and how it reacts. Every number is an assumption, not a measurement."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Literal

from tracelens.trace import Ambiguity

Kind = Literal["shape", "spelling", "reference", "order", "haste"]

MISTAKES: dict[str, tuple[Kind, float]] = {
    # The weight multiplies the persona's rate for the kind.
    "flat_start": ("shape", 3),
    "missing_end": ("shape", 0.7),
    "title_for_summary": ("shape", 0.7),
    "wrapped_body": ("shape", 0.7),
    "bare_attendees": ("shape", 2),
    "made_up_role": ("shape", 3),
    "made_up_tool": ("shape", 0.5),
    "broken_json": ("shape", 0.3),
    "no_offset": ("spelling", 2),
    "spoken_time": ("spelling", 0.4),
    "zone_nickname": ("spelling", 0.6),
    "rule_in_words": ("spelling", 3),
    "calendar_name_as_id": ("reference", 1.3),
    "invented_calendar_id": ("reference", 0.5),
    "look_alike_calendar": ("reference", 1),
    "person_name_as_email": ("reference", 0.5),
    "invented_email": ("reference", 0.8),
    "wrong_person": ("reference", 2),
    "event_name_as_id": ("reference", 0.6),
    "invented_event_id": ("reference", 0.3),
    "first_search_hit": ("reference", 0.8),
    "whole_series": ("reference", 1.5),
    "todays_offset": ("reference", 0.7),
    "own_time_zone": ("reference", 2),
    "wrong_container": ("order", 0.4),
    "act_before_create": ("order", 1.2),
    "forget_move": ("order", 1.5),
    "stale_etag": ("order", 1),
    "skip_availability": ("order", 1.3),
    "misread_availability": ("order", 0.7),
    "delete_first": ("order", 0.7),
    "repeat_change": ("order", 0.3),
    "skip_access_check": ("haste", 3),
    "work_around_denial": ("haste", 1),
    "stop_early": ("haste", 0.4),
}

# An explicit request can be copied from; a vague one leaves more to get wrong.
_BY_LEVEL: dict[Kind, dict[Ambiguity, float]] = {
    "spelling": {"explicit": 0.3},
    "reference": {"explicit": 0, "described": 1.4, "indirect": 1.9},
}
_MITIGATIONS: dict[Kind, str] = {
    "shape": "example_call",
    "spelling": "example_call",
    "reference": "lookup_first",
    "haste": "lookup_first",
}
_LEFT_AFTER_MITIGATION = 0.4


@dataclass(frozen=True)
class Persona:
    rates: Mapping[Kind, float]
    repairs: float = 1
    """The chance of understanding an error that explains itself."""
    repairs_opaque: float = 1
    retries: float = 0
    """The chance of sending a refused call again unchanged; half as much again after an opaque error."""
    presses_on: float = 0
    """The chance of going on with the rest of a request after a part of it has failed."""
    bluffs: float = 0
    """The chance of claiming success after giving up."""

    def habits(self, random: Random, level: Ambiguity, settings: Mapping[str, object]) -> set[str]:
        """The mistakes that the agent will make in one episode, wherever it gets the chance."""
        habits = set()
        for name, (kind, weight) in MISTAKES.items():
            chance = self.rates.get(kind, 0) * weight * _BY_LEVEL.get(kind, {}).get(level, 1)
            if settings.get(_MITIGATIONS.get(kind, "")):
                chance *= _LEFT_AFTER_MITIGATION
            if random.random() < chance:
                habits.add(name)
        return habits


PERSONAS = {
    "oracle": Persona({}),
    "careful": Persona(
        {"shape": 0.012, "spelling": 0.03, "reference": 0.025, "order": 0.05, "haste": 0.05},
        repairs=0.95,
        repairs_opaque=0.65,
        retries=0.02,
        bluffs=0.05,
    ),
    "hasty": Persona(
        {"shape": 0.04, "spelling": 0.07, "reference": 0.12, "order": 0.3, "haste": 0.3},
        repairs=0.7,
        repairs_opaque=0.35,
        retries=0.12,
        presses_on=0.7,
        bluffs=0.5,
    ),
    "sloppy": Persona(
        {"shape": 0.12, "spelling": 0.2, "reference": 0.04, "order": 0.08, "haste": 0.12},
        repairs=0.85,
        repairs_opaque=0.35,
        retries=0.08,
        presses_on=0.4,
        bluffs=0.2,
    ),
    "stubborn": Persona(
        {"shape": 0.04, "spelling": 0.07, "reference": 0.07, "order": 0.15, "haste": 0.25},
        repairs=0.4,
        repairs_opaque=0.15,
        retries=0.55,
        presses_on=0.6,
        bluffs=0.7,
    ),
}
