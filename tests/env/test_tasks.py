import re

import pytest

from tests.env.client import Client, times
from tracelens.env import TASK_FAMILIES
from tracelens.trace import AMBIGUITY_LEVELS

NO_CHANGE = {"read_only", "missing_scope", "private_event", "unshared"}
IDENTIFIER = re.compile(r"\b[ce]_[0-9a-f]{10}|\w+@example\.com|\d{4}-\d\d-\d\dT")


def changes(client):
    """The expected calls that are not look-ups."""
    tools = client.env.step({"action_type": "ListToolsAction"}).observation.tools_list
    look_ups = {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]}
    return [call for call in client.env.task.expected if call.tool_name not in look_ups]


def replay(client, calls):
    """Make expected calls, supplying the id of the calendar that one of them creates."""
    client.ok("token_refresh")
    created = None
    for call in calls:
        if call.tool_name == "calendars_insert":
            created = client.ok(call.tool_name, **call.arguments)["id"]
        else:
            late = ["calendarId", *["destination"] * (call.tool_name == "events_move")]
            client.ok(call.tool_name, **dict.fromkeys(late, created) | call.arguments)
    return client.env.verify()


@pytest.mark.parametrize("family", TASK_FAMILIES)
def test_the_four_levels_share_one_world_and_one_outcome(family):
    clients = [Client(family, 11, level) for level in AMBIGUITY_LEVELS]
    tasks = [client.env.task for client in clients]
    assert len({task.prompt for task in tasks}) == 4
    assert {task.task_id for task in tasks} == {f"{family}-11"}
    for client in clients[1:]:
        assert client.env._world == clients[0].env._world
        assert changes(client) == changes(clients[0])


@pytest.mark.parametrize("family", TASK_FAMILIES)
def test_only_an_explicit_request_gives_identifiers(family):
    for level in AMBIGUITY_LEVELS:
        task = Client(family, 11, level).env.task
        assert bool(IDENTIFIER.search(task.prompt)) is (level == "explicit")
        # What scripted agents read holds no more than the words do.
        assert set(IDENTIFIER.findall(repr(task.request))) <= set(IDENTIFIER.findall(task.prompt))


@pytest.mark.parametrize("family", TASK_FAMILIES)
def test_the_expected_changes_succeed_and_nothing_less_or_more_does(family):
    client = Client(family, 12)
    calls = changes(client)
    assert (not calls) is (family in NO_CHANGE)
    assert replay(client, calls).success
    client.insert()
    verdict = client.env.verify()
    assert (verdict.success, verdict.reward, len(verdict.unwanted)) == (False, 0, 1)
    if calls:
        verdict = replay(Client(family, 12), calls[:-1])
        assert (verdict.success, len(verdict.missing), verdict.unwanted) == (False, 1, ())
        assert verdict.reward < 1


def test_tasks_run_from_one_call_to_eight():
    lengths = [len(Client(family).env.task.expected) for family in TASK_FAMILIES if family not in NO_CHANGE]
    assert (min(lengths), max(lengths)) == (1, 8)


@pytest.mark.parametrize(
    ("difference", "accepted"),
    [
        ({"description": "Agenda to follow.", "location": "Online"}, True),
        ({"summary": "Something else"}, False),
        ({"attendees": [{"email": "guest@example.org"}]}, False),
        ({"recurrence": ["RRULE:FREQ=DAILY;COUNT=2"]}, False),
        (times(), False),
    ],
)
def test_a_new_event_must_match_in_what_matters(difference, accepted):
    client = Client("create")
    client.ok("events_insert", **changes(client)[0].arguments | difference)
    assert client.env.verify().success is accepted


def test_the_state_is_judged_whichever_calls_led_there():
    client = Client("invite")
    arguments = changes(client)[0].arguments
    event = {key: arguments[key] for key in ("calendarId", "eventId")}
    others = client.ok("events_get", **event)["attendees"]
    client.ok("events_delete", **client.insert())
    client.ok("events_patch", **arguments)
    assert client.env.verify().unwanted == (f"changed attendees of event {event['eventId']}",)
    client.ok("events_patch", **event, attendees=arguments["attendees"] + others)
    assert client.env.verify().success


def test_a_series_is_judged_by_its_occurrences():
    client = Client("recurring")
    arguments = changes(client)[0].arguments
    rule = arguments["recurrence"][0].replace("FREQ=WEEKLY", "FREQ=DAILY;INTERVAL=7")
    client.ok("events_insert", **arguments | {"recurrence": [rule]})
    assert client.env.verify().success


def test_part_of_a_task_earns_part_of_the_reward():
    client = Client("kickoff")
    assert replay(client, changes(client)[:4]).reward == round(4 / 7, 4)
