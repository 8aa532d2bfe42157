"""`Guard`: checks calls before they are sent, and explains those that fail."""

import os
from typing import Any

from tracelens.classify.actions import read_actions, read_call, refusal_of
from tracelens.classify.case import Case
from tracelens.classify.explain import explain_refusal
from tracelens.classify.history import History
from tracelens.classify.outcome import Verdict
from tracelens.classify.toolbox import toolbox_for
from tracelens.guard.objections import objection
from tracelens.guard.payload import payload
from tracelens.taxonomy import load_taxonomy
from tracelens.trace import Episode, Step


class Guard:
    """Follows one episode. Give it every result through `record`, and what the user says through `hear`.

    Args:
        tools: The tools on offer, in MCP, Anthropic or OpenAI spelling.
        prompt, system: The request and the system prompt, which may supply identifiers.
        taxonomy: A folder of further cues, subtypes and weights.
    """

    def __init__(
        self,
        tools: list[dict[str, Any]] | None = None,
        *,
        prompt: str | None = None,
        system: str | None = None,
        taxonomy: str | os.PathLike[str] | None = None,
    ) -> None:
        self._toolbox = toolbox_for(tools, load_taxonomy(taxonomy))
        self._history = History(Episode(prompt=prompt, system=system, steps=[]), [], self._toolbox)
        self._heard: str | None = None

    def hear(self, text: str) -> None:
        """Take note of a further message from the user."""
        self._heard = f"{self._heard}\n{text}" if self._heard else text

    def check(self, tool_name: str, arguments: Any) -> dict[str, Any] | None:
        """An error to give the agent instead of sending this call, or None to send it."""
        step = Step(tool_name, arguments, user=self._heard)
        action = read_call(len(self._history.actions), step, self._toolbox)
        case = Case(action, refusal_of(action, Verdict(None), self._toolbox), self._history)
        if (finding := objection(case)) is None:
            return None
        subtype = self._toolbox.taxonomy.subtypes[finding.subtype]
        return payload(case, subtype, finding.evidence, finding.field, finding.remedy or subtype.remedy)

    def record(
        self, tool_name: str, arguments: Any, result: Any, *, ok: bool | None = None
    ) -> dict[str, Any] | None:
        """Remember a call that was sent. If it failed, return its cause and remedy as a structured error."""
        step = Step(tool_name, arguments, result, ok, self._heard)
        self._heard = None
        [action] = read_actions([step], self._toolbox, len(self._history.actions))
        self._history.actions.append(action)
        if action.refusal is None:
            return None
        failure = explain_refusal(action, self._history, warnings=[])
        subtype = self._toolbox.taxonomy.subtypes[failure.subtype]
        case = Case(action, action.refusal, self._history)
        return payload(case, subtype, failure.evidence, failure.field, failure.remedy)
