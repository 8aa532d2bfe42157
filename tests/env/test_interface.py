import pytest

from tests.env.client import Client, times
from tracelens.env import (
    CalendarEnv,
    EpisodeStateError,
    FinishAction,
    ListToolsAction,
    MCPAction,
    ToolCallAction,
)
from tracelens.errors import InputError

LIST = ToolCallAction(tool_name="calendars_list")


def test_a_newcomers_first_steps():
    with CalendarEnv() as env:
        env.reset()
        tools = env.step(MCPAction(action_type="ListToolsAction")).observation.tools_list
        assert tools == env.step(ListToolsAction()).observation.tools_list
        listed = env.step(MCPAction(action_type="ToolCallAction", tool_name="calendars_list", arguments={}))
        assert listed.observation.tool_result["items"][0]["primary"] is True
        arguments = {"calendarId": "primary", "summary": "Sync", **times()}
        result = env.step(
            {"action_type": "ToolCallAction", "tool_name": "events_insert", "arguments": arguments}
        )
        assert (result.observation.success, result.observation.error_message) == (True, None)
        assert (result.reward, result.done, env.state.step_count) == (0, False, 2)
    with pytest.raises(EpisodeStateError, match="reset"):
        env.step(LIST)


def test_tools_have_mcp_schemas_and_annotations():
    tools = {tool["name"]: tool for tool in CalendarEnv().reset().observation.tools_list}
    assert tools["events_insert"]["inputSchema"]["required"] == ["calendarId", "summary", "start", "end"]
    assert all(tool["description"] for tool in tools.values())
    for name, tool in tools.items():
        reads = name.endswith(("_list", "_get", "_query", "_search")) or name.startswith("token_")
        assert tool["annotations"]["readOnlyHint"] is reads


def test_the_seed_decides_everything():
    def play(seed):
        client = Client(seed=seed)
        return client.ok("calendars_list"), client.ok("people_search", query=""), client.insert()

    assert play(1) == play(1)
    assert all(one != other for one, other in zip(play(1), play(2), strict=True))


def test_instances_and_results_share_nothing():
    first, second = Client(), Client()
    event = first.insert()
    assert second.refused("events_get", **event)["error_type"] == "not_found"
    first.env.step(ListToolsAction()).observation.tools_list[0]["inputSchema"].clear()
    assert second.env.step(ListToolsAction()).observation.tools_list[0]["inputSchema"]
    first.env.reset()
    assert first.refused("events_get", **event)["error_type"] == "not_found"


def test_the_reward_comes_when_the_episode_ends():
    client = Client("create")
    result = client.env.step(
        ToolCallAction(tool_name="events_insert", arguments=client.env.task.expected[0].arguments)
    )
    assert (result.reward, result.done) == (0, False)
    result = client.env.step(FinishAction())
    assert (result.reward, result.done, client.env.state.truncated) == (1, True, False)
    with pytest.raises(EpisodeStateError, match="over"):
        client.env.step(LIST)


def test_the_step_limit_cuts_an_episode_off():
    env = Client("create", max_steps=2).env
    assert [env.step(LIST).done for _ in range(2)] == [False, True]
    assert env.state.truncated


def test_a_task_id_gives_its_task_again():
    first, second = CalendarEnv(), CalendarEnv()
    opening = first.reset(42, "move", "indirect")
    assert second.reset(task=first.state.task_id, ambiguity="indirect") == opening


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: CalendarEnv().reset(task="cancell"), "did you mean 'cancel'"),
        (lambda: CalendarEnv().reset(task="cancel-x"), "unknown task"),
        (lambda: CalendarEnv().reset(task="cancel", ambiguity="vague"), "unknown ambiguity level"),
        (lambda: CalendarEnv().reset("cancel"), "seed must be an integer"),
        (lambda: CalendarEnv(feedback="terse"), "unknown feedback mode"),
        (lambda: Client().env.step("calendars_list"), "not an MCPAction"),
    ],
)
def test_a_harness_mistake_gets_a_clear_error(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
