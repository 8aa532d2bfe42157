from datetime import datetime

import pytest

from tests.agents.runs import FIVE, FLAWED, play, refused
from tracelens.agents import run_episodes
from tracelens.agents.scripted.personas import MISTAKES, PERSONAS, Persona


def solved(episodes):
    return sum(episode.success for episode in episodes)


def contains(given, wanted):
    if isinstance(wanted, dict):
        if "dateTime" in wanted:
            return datetime.fromisoformat(given["dateTime"]) == datetime.fromisoformat(wanted["dateTime"])
        return all(key in given and contains(given[key], value) for key, value in wanted.items())
    return given == wanted


@pytest.mark.parametrize("seed", [0, 987654])
def test_the_oracle_solves_everything_without_a_refusal(seed):
    episodes, labels = play("oracle", seed=seed)
    assert (solved(episodes), refused(episodes), labels) == (400, set(), {})


def test_the_oracle_makes_every_expected_call():
    for episode in play("oracle", seed=0)[0]:
        for call in episode.expected:
            made = [step.arguments for step in episode.steps if step.tool_name == call.tool_name]
            assert any(contains(given, call.arguments) for given in made), call


def test_the_oracle_uses_no_identifier_before_it_has_been_shown():
    for episode in play("oracle", seed=0)[0]:
        seen = f"primary {episode.prompt}"
        for step in episode.steps:
            for key in ("calendarId", "eventId", "destination", "email", "etag"):
                assert step.arguments.get(key, "") in seen
            assert all(guest["email"] in seen for guest in step.arguments.get("attendees", ()))
            seen += str(step.result)


@pytest.mark.parametrize("name", FLAWED)
@pytest.mark.parametrize("feedback", ["structured", "opaque"])
def test_exactly_the_refused_steps_are_labelled(name, feedback):
    episodes, labels = play(name, feedback=feedback)
    assert labels.keys() == refused(episodes)
    assert {label["category"] for label in labels.values()} == FIVE


def test_labels_hold_when_the_step_limit_cuts_in():
    episodes, labels = play("stubborn", 160, max_steps=2)
    assert labels.keys() == refused(episodes)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_does_harm_by_itself(mistake, monkeypatch):
    needs = {"work_around_denial": {"skip_access_check"}}.get(mistake, set())
    monkeypatch.setattr(Persona, "habits", lambda *_: {mistake} | needs)
    monkeypatch.setitem(PERSONAS, "flawed", Persona({}))
    episodes = run_episodes("flawed", 100, levels=["described"])
    assert any(not episode.success or (refused([episode]) and not needs) for episode in episodes)


def test_the_scripts_assumptions_show():
    hasty = play("hasty", feedback="structured")[0]
    assert solved(play("careful", feedback="structured")[0]) > solved(hasty)
    assert solved(hasty) > solved(play("hasty", feedback="opaque")[0])
    by_level = {level: solved(e for e in hasty if e.ambiguity == level) for level in ("explicit", "indirect")}
    assert by_level["explicit"] > by_level["indirect"]
    silent = [episode for episode in hasty if not episode.success and not refused([episode])]
    assert any(episode.metadata["unwanted"] and episode.answer.startswith("Done") for episode in silent)
