import json
from types import SimpleNamespace

import pytest

from tracelens.agents import Recorder
from tracelens.env import CalendarEnv, FinishAction, ListToolsAction, ToolCallAction
from tracelens.errors import InputError


class Corridor:
    """In Gymnasium's manner: walk two steps to the right."""

    def reset(self, seed=None):
        self.position = 0
        return "Walk right.", {}

    def step(self, action):
        if action not in (0, 1):
            raise ValueError("no such action")
        self.position += action
        arrived = self.position == 2
        return {"position": self.position}, 0.5 * action, arrived, False, {"is_success": arrived}


class ToolServer:
    """In the manner of OpenEnv's MCP environments."""

    def reset(self):
        return SimpleNamespace(observation={}, reward=None, done=False)

    def step(self, action):
        failure = {"result": None, "error": {"message": "no such tool"}}
        answers = {"list_tools": {"tools": [{"name": "echo"}]}, "call_tool": failure}
        return SimpleNamespace(observation=answers[action["type"]], reward=None, done=False)


def test_it_records_and_judges_the_calendar(tmp_path):
    path = tmp_path / "new" / "traces.jsonl"
    with Recorder(CalendarEnv(), path, model="mine") as env:
        prompt = env.reset(3, "create", "named").observation.prompt
        env.step(ListToolsAction())
        env.step(ToolCallAction(tool_name="events_insert", arguments=env.task.expected[0].arguments))
        assert env.step(FinishAction(answer="Added.")).reward == 1
        env.reset(3, "cancel")
        env.step(ToolCallAction(tool_name="events_list", arguments={"q": "\ud800", "odd": {1, 2}}))
        env.reset()
    solved, left = map(json.loads, path.read_text().splitlines())
    assert [solved[key] for key in ("model", "task_id", "prompt", "answer")] == [
        "mine",
        "create-3",
        prompt,
        "Added.",
    ]
    assert (solved["success"], len(solved["steps"]), left["success"]) == (True, 1, False)
    assert left["steps"][0]["arguments"] == {"q": "\\ud800", "odd": [1, 2]}
    assert left["metadata"]["missing"][0].startswith("cancel e_")


def test_it_records_a_gymnasium_style_environment():
    env = Recorder(Corridor(), task_id="corridor")
    assert env.reset(seed=1) == ("Walk right.", {})
    with pytest.raises(ValueError, match="no such action"):
        env.step(7)
    env.step(1)
    assert env.step(1)[2] and env.position == 2
    (episode,) = env.episodes
    assert (episode.prompt, episode.task_id, episode.reward, episode.success) == (
        "Walk right.",
        "corridor",
        1,
        True,
    )
    assert (episode.steps[0].result, episode.steps[0].ok) == ("ValueError: no such action", False)
    assert (episode.steps[2].arguments, episode.steps[2].result) == ({"action": 1}, {"position": 2})


def test_it_records_tool_calls_given_as_dicts():
    env = Recorder(ToolServer())
    env.reset()
    env.episode.prompt = "Say hello."
    env.step({"type": "list_tools"})
    env.step({"type": "call_tool", "tool_name": "ecko", "arguments": {"text": "hello"}})
    episode = env.finish("Sorry.", success=False)
    assert (episode.prompt, episode.tools, episode.success) == ("Say hello.", [{"name": "echo"}], False)
    (step,) = episode.steps
    assert (step.tool_name, step.ok, step.result["error"]["message"]) == ("ecko", False, "no such tool")


def test_bad_keys_and_paths_fail_before_any_episode(tmp_path):
    with pytest.raises(InputError, match="did you mean 'model'"):
        Recorder(Corridor(), modle="mine")
    with pytest.raises(InputError, match="trial"):
        Recorder(Corridor(), trial="first")
    with pytest.raises(InputError, match="cannot write"):
        Recorder(Corridor(), tmp_path)
