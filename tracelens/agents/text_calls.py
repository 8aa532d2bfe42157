"""Tool calls written in text, for models and servers that have no native ones."""

import json
import re
from typing import Any

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_FENCE = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL)
_NAME = re.compile(r"""["'](?:name|tool_name|tool)["']\s*:\s*["']([^"']*)["']""")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")


def instructions(tools: list[dict[str, Any]]) -> str:
    lines = (
        json.dumps(
            {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
        )
        for tool in tools
    )
    return "\n".join(
        [
            "These are the tools:",
            *lines,
            "To call a tool, write its name and arguments in this form, then wait for its result:",
            # A call that works, because small models copy a placeholder to the letter.
            '<tool_call>{"name": "calendars_get", "arguments": {"calendarId": "primary"}}</tool_call>',
            "A reply without a call is your last message.",
        ]
    )


def find_calls(reply: str) -> list[tuple[str, Any]]:
    """Calls in tags, else in code fences or bare JSON. A broken one keeps its raw text as its arguments."""
    reply = reply.rpartition("</think>")[2]
    # A closing tag without its slash, or a tag that the token limit cut, is no call.
    if tagged := [
        text for text in map(str.strip, _TAGGED.findall(reply)) if not "<tool_call>".startswith(text)
    ]:
        return [call for text in tagged for call in _read(text) or [("", text)]]
    pieces = _FENCE.findall(reply) or [reply]
    # Untagged JSON may be a mere quotation of a result, so it counts only if it has arguments.
    return [
        call
        for text in map(str.strip, pieces)
        if text.startswith(("{", "[")) and any(f'"{key}"' in text for key in _ARGUMENT_KEYS)
        for call in _read(text)
    ]


def read_arguments(written: Any) -> Any:
    """The object that a string of arguments holds; the string itself where it holds none."""
    if not isinstance(written, str):
        return written
    try:
        parsed = json.loads(written or "{}")
    except (ValueError, RecursionError):
        return written
    return parsed if isinstance(parsed, dict) else written


def _read(text: str) -> list[tuple[str, Any]]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return [(match[1], text)] if (match := _NAME.search(text)) else []
    calls = []
    for call in parsed if isinstance(parsed, list) else [parsed]:
        if isinstance(call, dict) and (name := call.get("name") or call.get("tool_name") or call.get("tool")):
            arguments: Any = next((call[key] for key in _ARGUMENT_KEYS if key in call), {})
            calls.append((str(name), read_arguments(arguments)))
    return calls
