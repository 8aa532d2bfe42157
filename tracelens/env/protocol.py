"""What goes into the environment, and what comes out."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tracelens.trace import Ambiguity

Feedback = Literal["structured", "opaque"]
ActionType = Literal["ListToolsAction", "ToolCallAction", "FinishAction"]


class MCPAction(BaseModel):
    """List the tools, call one, or end the episode."""

    model_config = ConfigDict(extra="forbid")

    action_type: ActionType
    tool_name: str | None = None
    arguments: Any = Field(default_factory=dict)
    """Anything is taken here, so that malformed arguments get a tool's error, not an exception."""
    answer: str | None = None
    """The agent's last message, for a `FinishAction`."""


class ListToolsAction(MCPAction):
    """Ask for the tools and their schemas."""

    action_type: Literal["ListToolsAction"] = "ListToolsAction"


class ToolCallAction(MCPAction):
    """Call one tool."""

    action_type: Literal["ToolCallAction"] = "ToolCallAction"
    tool_name: str


class FinishAction(MCPAction):
    """End the episode and have it judged."""

    action_type: Literal["FinishAction"] = "FinishAction"


class Observation(BaseModel):
    """What the agent sees."""

    success: bool = True
    """Whether the action was accepted. It says nothing of the task."""
    error_message: str | None = None
    tools_list: list[dict[str, Any]] | None = None
    tool_result: dict[str, Any] | None = None
    """The tool's answer, or its error payload."""
    system: str | None = None
    """After a reset: who the user is, and what time it is."""
    prompt: str | None = None
    """After a reset with a task: the user's request."""


class StepResult(BaseModel):
    """The answer to a reset or a step. The reward is 0 until the episode is done."""

    observation: Observation
    reward: float = 0.0
    done: bool = False


class State(BaseModel):
    """Where the episode stands. It is for the harness, not for the agent."""

    env: str
    seed: int
    task_id: str | None = None
    ambiguity: Ambiguity | None = None
    feedback: Feedback
    step_count: int = 0
    """The number of tool calls so far."""
    done: bool = False
    truncated: bool = False
    """The step limit ended the episode."""
