"""A calendar service with seeded tasks, to measure tool-using agents on. See docs/environment.md."""

from tracelens.env.calendar_env import CalendarEnv, EpisodeStateError
from tracelens.env.protocol import (
    FinishAction,
    ListToolsAction,
    MCPAction,
    Observation,
    State,
    StepResult,
    ToolCallAction,
)
from tracelens.env.tasks import TASK_FAMILIES
from tracelens.env.verifier import Verdict

__all__ = [
    "TASK_FAMILIES",
    "CalendarEnv",
    "EpisodeStateError",
    "FinishAction",
    "ListToolsAction",
    "MCPAction",
    "Observation",
    "State",
    "StepResult",
    "ToolCallAction",
    "Verdict",
]
