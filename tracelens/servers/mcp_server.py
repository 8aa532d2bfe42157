"""Serves one episode to an MCP client over standard input and output."""

import asyncio
import json
import os
import signal
import sys
from typing import Any

from tracelens.agents import Recorder
from tracelens.env import FinishAction, Observation, ToolCallAction
from tracelens.errors import MissingExtraError

_NAME = "tracelens-calendar"
_FINISH = {
    "name": "task_finish",
    "description": "Call this once, last of all, with your message to the user. It ends the episode.",
    "inputSchema": {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
}
_PROMPT = {"name": "task", "description": "The user's request that this episode is judged on."}


class _Handlers:
    """The server's answers in MCP's wire format, which both major versions of the SDK read."""

    def __init__(self, recorder: Recorder, opening: Observation) -> None:
        self._recorder = recorder
        self._opening = opening

    @property
    def instructions(self) -> str:
        return f"{self._opening.system}\n\nThe user's request: {self._opening.prompt}"

    def list_tools(self) -> dict[str, Any]:
        return {"tools": [*(self._opening.tools_list or ()), _FINISH]}

    def list_prompts(self) -> dict[str, Any]:
        return {"prompts": [_PROMPT]}

    def get_prompt(self, name: str) -> dict[str, Any]:
        if name != _PROMPT["name"]:
            raise ValueError(f"unknown prompt {name!r}: the only one is 'task'")
        return {"messages": [{"role": "user", "content": {"type": "text", "text": self.instructions}}]}

    def call_tool(self, name: str, arguments: dict[str, Any] | None) -> dict[str, Any]:
        result: dict[str, Any]
        if self._recorder.state.done:
            result = {"ok": False, "message": "The episode is over. Restart the server for another."}
        elif name == _FINISH["name"]:
            self._recorder.step(FinishAction(answer=str((arguments or {}).get("answer", ""))))
            result = {"finished": True}
        else:
            action = ToolCallAction(tool_name=name, arguments=arguments or {})
            result = self._recorder.step(action).observation.tool_result
        content = [{"type": "text", "text": json.dumps(result)}]
        return {"content": content, "structuredContent": result, "isError": result.get("ok") is False}


def serve_mcp(recorder: Recorder, opening: Observation) -> None:
    """Serve the episode that `opening` began. Its trace is written when it ends or the client leaves."""
    try:
        from mcp import types
        from mcp.server.lowlevel import Server
        from mcp.server.stdio import stdio_server
    except ImportError:
        raise MissingExtraError("mcp") from None
    build = _with_decorators if hasattr(Server, "call_tool") else _with_callbacks
    server = build(Server, types, _Handlers(recorder, opening))

    def stop() -> None:
        recorder.close()
        sys.stderr.flush()
        # The SDK reads standard input in a thread that cannot be cancelled.
        os._exit(0)

    async def serve() -> None:
        loop = asyncio.get_running_loop()
        # Many clients end a server with a signal. The loop takes it between two calls, never within one.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with recorder:
        asyncio.run(serve())


def _with_decorators(server_class: Any, types: Any, handlers: _Handlers) -> Any:
    """For version 1 of the SDK."""

    async def list_tools() -> Any:
        return types.ListToolsResult.model_validate(handlers.list_tools()).tools

    async def call_tool(name: str, arguments: dict[str, Any]) -> Any:
        return types.CallToolResult.model_validate(handlers.call_tool(name, arguments))

    async def list_prompts() -> Any:
        return types.ListPromptsResult.model_validate(handlers.list_prompts()).prompts

    async def get_prompt(name: str, _: Any) -> Any:
        return types.GetPromptResult.model_validate(handlers.get_prompt(name))

    server = server_class(_NAME, instructions=handlers.instructions)
    server.list_tools()(list_tools)
    # Malformed calls are what is being measured, so they must reach the environment.
    server.call_tool(validate_input=False)(call_tool)
    server.list_prompts()(list_prompts)
    server.get_prompt()(get_prompt)
    return server


def _with_callbacks(server_class: Any, types: Any, handlers: _Handlers) -> Any:
    """For version 2 of the SDK."""

    async def list_tools(*_: Any) -> Any:
        return types.ListToolsResult.model_validate(handlers.list_tools())

    async def call_tool(_: Any, request: Any) -> Any:
        return types.CallToolResult.model_validate(handlers.call_tool(request.name, request.arguments))

    async def list_prompts(*_: Any) -> Any:
        return types.ListPromptsResult.model_validate(handlers.list_prompts())

    async def get_prompt(_: Any, request: Any) -> Any:
        return types.GetPromptResult.model_validate(handlers.get_prompt(request.name))

    return server_class(
        _NAME,
        instructions=handlers.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
