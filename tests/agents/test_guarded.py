"""`--guard`: what the agent is shown, and what the trace says of it."""

from tests.agents.runs import play, refused
from tracelens.agents import run_episodes


def test_a_refused_call_is_not_sent_and_the_trace_says_so():
    shown = []
    (episode,) = run_episodes(
        lambda session: shown.append(session.call("events_insert", {"calendarId": "primary"})), 1, guard=True
    )
    (step,) = episode.steps
    assert (step.ok, step.result, step.metadata["guard"]) == (False, shown[0], "refused")
    assert step.metadata["unsent_result"]["error_type"] == "validation_error"
    assert episode.settings["guard"] is True


def test_an_opaque_error_is_explained_to_the_agent_and_kept_in_the_trace():
    shown = []

    def agent(session):
        shown.extend(session.call("calendars_list") for _ in range(2))

    (episode,) = run_episodes(agent, 1, families=["handover"], feedback="opaque", guard=True)
    step = episode.steps[1]
    assert step.result == {"ok": False, "http_status": 401, "message": "Unauthorized"}
    assert step.metadata == {"guard": "explained", "shown_result": shown[1]}
    assert shown[1]["remedy"]


def test_the_guard_refuses_none_of_the_oracles_calls():
    episodes, _ = play("oracle", 80, guard=True)
    assert refused(episodes) == set()
    assert all(episode.success for episode in episodes)


def test_calls_that_the_guard_stops_from_failing_are_labelled():
    episodes, labels = play("hasty", 160, feedback="opaque", guard=True)
    stopped = {
        (episode.episode_id, index)
        for episode in episodes
        for index, step in enumerate(episode.steps)
        if (step.metadata or {}).get("unsent_result", {}).get("ok") is False
    }
    assert stopped and stopped <= labels.keys() <= refused(episodes)
