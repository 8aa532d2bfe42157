"""Environment steps a second on one core: `python -m tests.benchmarks.environment`.

Replays the calls of 400 episodes of `hasty`, which hold reads, writes and refusals of every kind. Time is
the process's CPU time, and the figure is the median of five rounds. Exits 1 below 5,000 steps a second.
"""

import statistics
import sys
from time import process_time

from tracelens.agents import run_episodes
from tracelens.env import CalendarEnv, FinishAction, ToolCallAction

TARGET = 5000
ROUNDS = 5


def replay(episodes):
    """Seconds spent in tool calls, and in all, with each episode's reset and verdict."""
    env, in_steps, began = CalendarEnv(), 0.0, process_time()
    for episode in episodes:
        env.reset(task=episode.task_id, ambiguity=episode.ambiguity)
        start = process_time()
        for step in episode.steps:
            result = env.step(ToolCallAction(tool_name=step.tool_name, arguments=step.arguments))
            assert result.observation.success is step.ok
        in_steps += process_time() - start
        env.step(FinishAction())
    return in_steps, process_time() - began


def main():
    episodes = list(run_episodes("hasty", 400, seed=1))
    steps = [step for episode in episodes for step in episode.steps]
    rounds = [replay(episodes) for _ in range(ROUNDS)]
    in_steps, in_all = map(statistics.median, zip(*rounds, strict=True))
    print(f"{len(steps):,} steps, {sum(not step.ok for step in steps):,} of them refused")
    print(f"{len(steps) / in_steps:,.0f} steps a second (target: {TARGET:,})")
    print(f"{len(episodes) / in_all:,.0f} episodes a second, with reset and verdict")
    return int(len(steps) / in_steps < TARGET)


if __name__ == "__main__":
    sys.exit(main())
