import json
from collections import Counter

import msgspec
import pytest

from tracelens.agents import OutageError, run_episodes, write_traces
from tracelens.env import TASK_FAMILIES
from tracelens.trace import Episode


def idle(session):
    return "Nothing to do."


def test_episodes_are_spread_over_families_levels_and_trials():
    episodes = list(run_episodes(idle, 160, trials=2))
    cells = Counter((episode.task_id.split("-")[0], episode.ambiguity) for episode in episodes)
    assert len(cells) == 4 * len(TASK_FAMILIES) and set(cells.values()) == {2}
    chosen = run_episodes(idle, 3, levels=["named"], families=["move"], seed=2)
    assert [episode.task_id for episode in chosen] == ["move-2000", "move-2001", "move-2002"]


def test_runs_with_one_seed_pair_up_and_ids_never_repeat():
    switches = [{}, {"feedback": "opaque"}, {"example_call": True}, {"lookup_first": True}, {"run": "b"}]
    runs = [list(run_episodes(agent, 8, **options)) for agent in ("hasty", idle) for options in switches]
    assert len({tuple((e.env, e.task_id, e.ambiguity, e.prompt) for e in run) for run in runs}) == 1
    runs.append(list(run_episodes("hasty", 8, seed=1)))
    ids = [episode.episode_id for run in runs for episode in run]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    ("switch", "words"), [("example_call", '"dateTime"'), ("lookup_first", "Never guess")]
)
def test_a_mitigation_reaches_the_agent_and_the_trace(switch, words):
    for is_on in (False, True):
        (episode,) = run_episodes(lambda session: session.system, 1, **{switch: is_on})
        assert (words in episode.answer, episode.settings[switch]) == (is_on, is_on)
        assert episode.system == episode.answer


def test_an_agent_can_neither_outlast_the_limit_nor_rewrite_its_trace():
    def persistent(session):
        session.tools.clear()
        while True:
            try:
                session.call("calendars_list")["items"].clear()
            except Exception:
                continue

    (episode,) = run_episodes(persistent, 1, max_steps=2)
    assert (episode.model, len(episode.steps), episode.metadata["truncated"]) == ("persistent", 2, True)
    assert episode.tools and episode.steps[0].result["items"]


def test_an_agent_can_be_async():
    async def agent(session):
        return session.call("token_info")["user"]

    (episode,) = run_episodes(agent, 1)
    assert episode.answer.endswith("@example.com")


def test_an_agent_can_report_an_outage(tmp_path):
    def offline(session):
        raise OutageError("no network")

    assert write_traces(run_episodes(offline, 1), tmp_path / "t.jsonl") == 1
    episode = json.loads((tmp_path / "t.jsonl").read_text())
    assert episode["outage"] == "no network" and "success" not in episode


def test_the_command_writes_the_same_bytes_to_a_file_and_to_standard_output(cli, tmp_path):
    options = ["run", "--agent", "hasty", "--episodes", 40, "--seed", 5, "--run", "base"]
    assert cli(*options, "-o", "t.jsonl", "--labels", "l.jsonl").stdout == ""
    written = (tmp_path / "t.jsonl").read_text()
    assert cli(*options, "-o", "-").stdout == written
    episodes = msgspec.json.Decoder(Episode).decode_lines(written)
    assert {(e.model, e.run, e.env) for e in episodes} == {
        ("scripted-hasty", "base", "tracelens/calendar-v1")
    }
    failed = [(e.episode_id, index) for e in episodes for index, step in enumerate(e.steps) if not step.ok]
    labels = map(json.loads, (tmp_path / "l.jsonl").read_text().splitlines())
    assert failed and [(label["episode_id"], label["step_index"]) for label in labels] == failed


def test_the_command_runs_a_users_function(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def agent(session):\n    print('thinking')\n    return session.prompt\n"
    )
    for target in ("mine:agent", "mine.py:agent"):
        episode = json.loads(
            cli("run", "--agent", target, "--model", "v2", "--episodes", 1, "-o", "-").stdout
        )
        assert (episode["model"], episode["answer"]) == ("v2", episode["prompt"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --agent"),
        (["--agent", "hastey"], "did you mean 'hasty'"),
        (["--agent", "nowhere:agent"], "cannot load"),
        (["--agent", "hasty", "--model", "gpt"], "must start with 'scripted-'"),
        (["--agent", "hasty", "--levels", "named,vague"], "unknown ambiguity level"),
        (["--agent", "hasty", "--labels", "t.jsonl"], "different files"),
        (["--agent", "hasty", "--resume"], "line 1 is no trace"),
        (["--agent", "hasty", "-o", "."], "cannot write"),
    ],
)
def test_a_bad_option_is_one_line_and_leaves_the_file_alone(cli, tmp_path, options, message):
    (tmp_path / "t.jsonl").write_text("precious")
    done = cli("run", "-o", "t.jsonl", *options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and message in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
