"""Scripted runs that several tests read, played once."""

from functools import cache

from tracelens.agents import ScriptedAgent, run_episodes

FIVE = {"schema", "format", "permission", "ordering", "resolution"}
FLAWED = ["careful", "hasty", "sloppy", "stubborn"]


@cache
def play(name, episodes=400, seed=9, **options):
    agent = ScriptedAgent(name)
    traces = list(run_episodes(agent, episodes, seed=seed, **options))
    return traces, {(label["episode_id"], label["step_index"]): label for label in agent.labels}


def refused(episodes):
    return {(e.episode_id, index) for e in episodes for index, step in enumerate(e.steps) if not step.ok}
