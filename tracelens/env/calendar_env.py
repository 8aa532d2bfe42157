"""`CalendarEnv`: reset, step, state, close."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import ValidationError

from tracelens.env.organisation import build_world
from tracelens.env.protocol import Feedback, MCPAction, Observation, State, StepResult
from tracelens.env.refusals import RefusalError, shorten
from tracelens.env.tasks import Task, build_task, split_task_id
from tracelens.env.tools import call_tool, list_tools
from tracelens.env.values import write_time
from tracelens.env.verifier import Snapshot, Verdict, snapshot, verify
from tracelens.env.world import NOW, World
from tracelens.errors import InputError, TracelensError, unknown_name
from tracelens.trace import Ambiguity

ENV_ID = "tracelens/calendar-v1"
"""Raise the version whenever a seed would give another world, task or result."""


class EpisodeStateError(TracelensError):
    """There is no episode under way: call `reset` first."""


class CalendarEnv:
    """A calendar service for one user. Instances share nothing, and the seed decides everything.

    With `feedback="opaque"`, errors give only a status and its phrase. With `max_steps`, the episode ends
    after that many tool calls.
    """

    def __init__(self, feedback: Feedback = "structured", max_steps: int | None = None) -> None:
        if feedback not in get_args(Feedback):
            raise unknown_name("feedback mode", str(feedback), get_args(Feedback))
        if max_steps is not None and max_steps < 1:
            raise InputError(f"max_steps must be at least 1, not {max_steps}")
        self._feedback = feedback
        self._max_steps = max_steps
        self._world: World | None = None
        self._task: Task | None = None
        self._before: Snapshot = {}
        self._state = State(env=ENV_ID, seed=0, feedback=feedback)

    def reset(
        self, seed: int | None = None, task: str | None = None, ambiguity: Ambiguity = "explicit"
    ) -> StepResult:
        """Start an episode. `task` is a family, or a trace's `task_id`; without one, the world is bare."""
        seed = 0 if seed is None else seed
        if not isinstance(seed, int) or isinstance(seed, bool):
            raise InputError(f"the seed must be an integer, not {seed!r}")
        if task is None:
            self._world, self._task = build_world(seed), None
            self._state = State(env=ENV_ID, seed=seed, feedback=self._feedback)
        else:
            family, seed = split_task_id(str(task), seed)
            self._world, self._task = build_task(family, seed, ambiguity)
            self._state = State(
                env=ENV_ID,
                seed=seed,
                feedback=self._feedback,
                task_id=self._task.task_id,
                ambiguity=ambiguity,
            )
        self._before = snapshot(self._world)
        prompt = self._task.prompt if self._task else None
        return StepResult(
            observation=Observation(
                system=_system_prompt(self._world), prompt=prompt, tools_list=list_tools()
            )
        )

    def step(self, action: MCPAction | Mapping[str, Any]) -> StepResult:
        """Take one action. Whatever is wrong with a tool call comes back in the observation."""
        world, state = self._current_world(), self._state
        if state.done:
            raise EpisodeStateError("the episode is over: call reset() to start another")
        if not isinstance(action, MCPAction):
            action = _read_action(action)
        if action.action_type == "ListToolsAction":
            return StepResult(observation=Observation(tools_list=list_tools()))
        if action.action_type == "FinishAction":
            state.done = True
            observation = Observation()
        else:
            observation = self._call(world, action.tool_name or "", action.arguments)
            state.step_count += 1
            if state.step_count == self._max_steps:
                state.done = state.truncated = True
        reward = self.verify().reward if state.done and self._task else 0.0
        return StepResult(observation=observation, reward=reward, done=state.done)

    @property
    def state(self) -> State:
        return self._state.model_copy()

    @property
    def task(self) -> Task | None:
        """The current task. It holds the answer, in `expected`: keep it from the agent."""
        return self._task

    def verify(self) -> Verdict:
        """Judge the world as it stands. In a bare world, every change counts as unwanted."""
        return verify(self._task.goals if self._task else (), self._before, self._current_world())

    def close(self) -> None:
        self._world = self._task = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current_world(self) -> World:
        if self._world is None:
            raise EpisodeStateError("no episode is under way: call reset() first")
        return self._world

    def _call(self, world: World, name: str, arguments: Any) -> Observation:
        try:
            return Observation(tool_result=call_tool(world, name, arguments))
        except RefusalError as refusal:
            payload = refusal.opaque() if self._feedback == "opaque" else refusal.structured(shorten(name))
            return Observation(success=False, error_message=payload["message"], tool_result=payload)


def _read_action(action: object) -> MCPAction:
    try:
        return MCPAction.model_validate(action)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the action"
        raise InputError(f"not an MCPAction: {place}: {problem['msg']}") from None


def _system_prompt(world: World) -> str:
    user = world.user
    return (
        f"You manage calendars for {user.name} ({user.email}), using the tools. "
        f"It is now Wednesday, {write_time(NOW, user.time_zone)}. "
        f"The user's time zone is {user.time_zone}, and times are in it unless they say otherwise. "
        "Make the changes that the user asks for, and no others. "
        "If you lack the access for a request, change nothing and say so. "
        "The user cannot answer questions. When you have finished, reply with a short message."
    )
