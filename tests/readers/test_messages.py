"""The formats that are lists of messages, and the pairing of calls with results that they share."""

import json

import pytest

from tests.readers.helpers import (
    OPENAI_TOOL,
    SCHEMA,
    TOOL,
    answers,
    asks,
    calls,
    flagged,
    says,
    tool_result,
    tool_use,
    turns,
    user,
)


def results(episode):
    return [step.result for step in episode.steps]


def test_openai_chat(read):
    messages = [
        {"role": "developer", "content": "Be brief."},
        user([{"type": "text", "text": "Lend it."}, {"type": "image_url", "image_url": {"url": "x"}}]),
        says("Which?"),
        user("Number 1."),
        user("For a week."),
        asks(("a", "lend", '{"isbn": "1"}'), ("b", "renew", '{"days": 7')),
        answers("b", "bad JSON"),
        answers("a", [{"type": "text", "text": "lent"}]),
        asks(("c", "list_loans", "")),
        answers("c", None),
        says("Done."),
        user("Thanks."),
    ]
    reading = read(
        {"id": 5, "model": "m", "tools": [OPENAI_TOOL], "messages": messages, "success": True, "top_p": 1}
    )
    episode = reading.episode
    assert reading.format == "openai-chat"
    assert calls(episode) == [
        ("lend", {"isbn": "1"}, "lent"),
        ("renew", '{"days": 7', "bad JSON"),
        ("list_loans", {}, ""),
    ]
    assert (turns(episode), flagged(episode)) == ([0, 0, 1], [])
    assert [step.user for step in episode.steps] == ["Number 1.\nFor a week.", None, None]
    assert (episode.system, episode.prompt, episode.answer) == ("Be brief.", "Lend it.", "Done.")
    assert (episode.episode_id, episode.model, episode.tools, episode.success) == (
        "5",
        "m",
        [OPENAI_TOOL],
        True,
    )
    assert (episode.expected, episode.metadata) == (None, {"user_after_last_step": "Thanks.", "top_p": 1})


def test_a_result_goes_to_the_earliest_unanswered_call_with_its_id(read):
    twice = asks(("x", "lend", "{}"), ("x", "lend", "{}"))
    messages = [twice, answers("x", "1"), answers("x", "2"), twice, answers("x", "3")]
    episode = read(messages).episode
    assert (results(episode), flagged(episode), episode.answer) == (["1", "2", "3", None], [], None)


def test_without_ids_results_go_by_name_and_then_by_order(read):
    messages = [
        asks((None, "lend", "{}"), (None, "renew", "{}"), (None, "lost", "{}")),
        answers(None, "renewed", name="renew"),
        answers(None, "lent"),
        asks((None, "pay", "{}")),
        answers(None, "paid"),
    ]
    assert results(read(messages).episode) == ["lent", "renewed", None, "paid"]


def test_a_result_for_no_call_is_given_to_none(read):
    reading = read(
        [asks(("a", "lend", "{}")), answers("gone", "stray"), {"role": "narrator", "content": "x"}]
    )
    (episode,) = reading.episodes
    assert (results(episode), episode.metadata) == ([None], {"unmatched_results": ["stray"]})
    assert len(reading.notices) == 2


def test_legacy_function_calls(read):
    messages = [
        {"role": "assistant", "tool_calls": None, "function_call": {"name": "lend", "arguments": "{}"}},
        {"role": "function", "name": "lend", "content": "lent"},
    ]
    episode = read({"functions": [OPENAI_TOOL["function"]], "messages": messages}).episode
    assert (calls(episode), episode.tools) == ([("lend", {}, "lent")], [OPENAI_TOOL["function"]])


def test_a_request_logged_with_its_response(read):
    record = {
        "request": {"model": "m", "messages": [user("hi")]},
        "response": {"choices": [{"message": says("Hello.")}]},
    }
    episode = read(record).episode
    assert (episode.model, episode.prompt, episode.answer) == ("m", "hi", "Hello.")


def test_a_list_is_one_episode_of_messages_and_many_of_lists(read):
    messages = [user("hi"), says("Hello.")]
    assert [
        len(read(value).episodes) for value in (messages, [messages] * 3, [{"messages": messages}] * 2)
    ] == [1, 3, 2]


def test_responses(read):
    items = [
        user("Lend it."),
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "function_call", "id": "fc1", "call_id": "a", "name": "lend", "arguments": '{"days": 1}'},
        {"type": "custom_tool_call", "id": "a", "call_id": "b", "name": "sql", "input": "SELECT 1"},
        {"type": "custom_tool_call_output", "call_id": "b", "output": "1"},
        {"type": "function_call_output", "call_id": "a", "output": "Error: no", "status": "completed"},
        {"type": "mcp_list_tools", "tools": [TOOL]},
        {"type": "mcp_call", "id": "m", "name": "lend", "arguments": "{}", "output": None, "error": "denied"},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}},
        {
            "type": "shell_call_output",
            "call_id": "s",
            "output": [{"stderr": "no", "outcome": {"exit_code": 2}}],
        },
        {"type": "apply_patch_call", "call_id": "p", "operation": {"path": "a"}},
        {"type": "apply_patch_call_output", "call_id": "p", "status": "failed", "output": "no match"},
        {"type": "computer_call", "call_id": "k", "action": {"type": "click"}, "status": "completed"},
    ]
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    reading = read({"instructions": "Be brief.", "input": items, "output": [reply]})
    episode = reading.episode
    assert reading.format == "openai-responses"
    assert calls(episode) == [
        ("lend", {"days": 1}, "Error: no"),
        ("sql", {"input": "SELECT 1"}, "1"),
        ("lend", {}, "denied"),
        ("shell", {"commands": ["ls"]}, {"stderr": "no", "exit_code": 2}),
        ("apply_patch", {"path": "a"}, "no match"),
        ("computer", {"type": "click"}, None),
    ]
    assert (turns(episode), flagged(episode)) == ([0, 0, 1, 2, 3, 4], [2, 4])
    assert (episode.system, episode.prompt, episode.answer, episode.tools) == (
        "Be brief.",
        "Lend it.",
        "Done.",
        [TOOL],
    )
    assert calls(read(items).episode) == calls(episode)


def test_anthropic(read):
    blocks = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    failed_search = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    messages = [
        user("Lend it."),
        says([{"type": "thinking", "thinking": "hm"}, tool_use("a"), tool_use("b"), tool_use("c")]),
        user([
            tool_result("b", "no", is_error=True),
            tool_result("a", blocks),
            {"type": "tool_result", "tool_use_id": "c"},
            {"type": "text", "text": "Try 2."},
        ]),
        says([
            tool_use("d", "web_search") | {"type": "server_tool_use"},
            {"type": "web_search_tool_result", "tool_use_id": "d", "content": failed_search},
            {"type": "text", "text": "Sorry."},
        ]),
    ]  # fmt: skip
    reading = read({"system": [{"type": "text", "text": "Be brief."}], "tools": [TOOL], "messages": messages})
    episode = reading.episode
    assert (reading.format, results(episode), flagged(episode)) == (
        "anthropic",
        [blocks, "no", "", failed_search],
        [1, 3],
    )
    assert [step.user for step in episode.steps] == [None, None, None, "Try 2."]
    assert (episode.system, episode.answer, episode.tools) == ("Be brief.", "Sorry.", [TOOL])


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (
            {"functionCall": {"name": "lend", "args": {"days": 1}}},
            {"functionResponse": {"name": "lend", "response": "no"}},
        ),
        (
            {"toolUse": {"toolUseId": "a", "name": "lend", "input": {"days": 1}}},
            {"toolResult": {"toolUseId": "a", "content": [{"text": "no"}]}},
        ),
        (
            {"type": "tool-call", "toolCallId": "a", "toolName": "lend", "input": {"days": 1}},
            {"type": "tool-result", "toolCallId": "a", "output": {"type": "error-text", "value": "no"}},
        ),
    ],
    ids=["gemini", "bedrock", "vercel"],
)
def test_the_parts_of_other_providers(read, call, result):
    assert calls(read([says([call]), user([result])]).episode) == [("lend", {"days": 1}, "no")]


@pytest.mark.parametrize(
    "spell",
    [
        lambda kind, fields: {"type": kind, **fields},
        lambda kind, fields: {"type": kind, "data": fields},
        lambda kind, fields: {
            "lc": 1,
            "type": "constructor",
            "id": ["lc", f"{kind.title()}Message"],
            "kwargs": fields,
        },
    ],
    ids=["model_dump", "messages_to_dict", "dumpd"],
)
def test_langchain(read, spell):
    reply = {
        "content": [tool_use("a", days=1)],
        "tool_calls": [{"id": "a", "name": "lend", "args": {"days": 1}}],
        "invalid_tool_calls": [{"id": "b", "name": "lend", "args": '{"days"', "error": "bad"}],
        "additional_kwargs": {"tool_calls": asks(("a", "lend", '{"days": 1}'))["tool_calls"]},
        "response_metadata": {"model_name": "m"},
    }
    messages = [
        spell("human", {"content": "Lend it."}),
        spell("ai", reply),
        spell("tool", {"tool_call_id": "a", "content": "no", "status": "error"}),
        spell("ai", {"content": "Sorry."}),
    ]
    for record in (messages, {"messages": messages}, {"values": {"messages": messages}}):
        reading = read(record)
        episode = reading.episode
        assert calls(episode) == [("lend", {"days": 1}, "no"), ("lend", '{"days"', None)]
        assert (reading.format, flagged(episode), episode.model, episode.answer) == (
            "langchain",
            [0],
            "m",
            "Sorry.",
        )


def tagged(tag, *bodies):
    return "\n".join(
        f"<{tag}>\n{body if isinstance(body, str) else json.dumps(body)}\n</{tag}>" for body in bodies
    )


LEND = {"name": "lend", "arguments": {"days": 1}}
EXAMPLE = tagged("tool_call", {"name": "example", "arguments": {}})


@pytest.mark.parametrize("listed", [json.dumps([OPENAI_TOOL] * 2), "\n".join([json.dumps(OPENAI_TOOL)] * 2)])
def test_hermes(read, listed):
    broken = '{"name": "renew", "arguments": {"days": }'
    record = {"name": "Emma", "content": "a novel"}
    conversation = [
        ("system", f"See the <tools></tools> tags:\n{tagged('tools', listed)}\nCall so:\n{EXAMPLE}"),
        ("human", f"Is this right? {EXAMPLE}"),
        ("gpt", f"<think>Perhaps {EXAMPLE}</think>\n{tagged('tool_call', LEND, broken, LEND)}"),
        ("tool", tagged("tool_response", {"name": "lend", "content": {"due": 1}}, "bad JSON", record)),
        ("gpt", "I wrote a <tool_call> tag."),
    ]
    reading = read({"conversations": [{"from": role, "value": text} for role, text in conversation]})
    episode = reading.episode
    assert calls(episode) == [
        ("lend", {"days": 1}, {"due": 1}),
        ("renew", broken, "bad JSON"),
        ("lend", {"days": 1}, json.dumps(record)),
    ]
    assert (reading.format, turns(episode), episode.tools) == ("sharegpt", [0, 0, 0], [OPENAI_TOOL] * 2)
    assert episode.answer == "I wrote a <tool_call> tag."


def test_sharegpt_with_turns_for_calls(read):
    conversation = [("human", "Lend it."), ("function_call", json.dumps(LEND)), ("observation", "lent")]
    record = {
        "conversations": [{"from": role, "value": text} for role, text in conversation],
        "tools": json.dumps([TOOL]),
    }
    episode = read(record).episode
    assert (calls(episode), episode.tools) == ([("lend", {"days": 1}, "lent")], [TOOL])


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("", ""), ("<|im_start|>", "<|im_end|>\n")])
def test_verl(read, start, end):
    plain_end = end or "\n"
    prompt = f"{start}system\n{EXAMPLE}{end}{start}user\nLend it.{plain_end}{start}assistant\n"
    listing, refusal = (tagged("tool_response", text) for text in ("Roles:\nuser", "Invalid JSON"))
    output = (
        f"{tagged('tool_call', LEND)}{end}{start}user\n{listing}{end}"
        f"{start}assistant\n<tool_call>\nlend the book{plain_end}{start}user\n{refusal}{end}"
        f"{start}assistant\nSorry."
    )
    reading = read({"input": prompt, "output": output, "gts": None, "score": 0, "step": 3})
    episode = reading.episode
    assert calls(episode) == [
        ("lend", {"days": 1}, "Roles:\nuser"),
        ("(unnamed)", "lend the book", "Invalid JSON"),
    ]
    assert (reading.format, episode.prompt, episode.answer) == ("verl", "Lend it.", "Sorry.")
    assert (turns(episode), episode.reward, episode.success) == ([0, 1], 0, False)


def test_calls_in_xml_take_their_types_from_the_schema(read):
    parameters = "".join(
        f"<parameter>\n<name>{name}</name>\n<type>{schema['type']}</type>\n</parameter>\n"
        for name, schema in SCHEMA["properties"].items()
    )
    listed = tagged("parameters", f'{parameters}<required>["isbn"]</required>')
    tool = tagged("function", f"<name>lend</name>\n{listed}")
    values = "".join(
        f"<parameter={key}>\n{value}\n</parameter>\n"
        for key, value in [("isbn", 12), ("days", 7), ("role", "user")]
    )
    record = {
        "input": f"system\n{tagged('tools', tool)}\nuser\nLend it.\nassistant\n",
        "output": tagged("tool_call", f"<function=lend>\n{values}</function>"),
        "score": 0.4,
    }
    episode = read(record).episode
    assert calls(episode) == [("lend", {"isbn": "12", "days": 7, "role": "user"}, None)]
    assert episode.tools[0]["parameters"] == SCHEMA | {"required": ["isbn"]}
    assert (episode.reward, episode.success) == (0.4, None)


def test_trl(read):
    completion = [
        asks((None, "lend", {"days": 1})),
        {"role": "tool", "name": "lend", "content": "{'error': 'no'}"},
    ]
    row = {"step": 4, "prompt": [user("Lend it.")], "completion": completion, "solved": 1.0, "advantage": 0.7}
    reading = read(
        row, row | {"style": 0.5}, row | {"prompt": "Lend it.", "completion": tagged("tool_call", LEND)}
    )
    one, two, text = reading.episodes
    assert (reading.format, calls(one)) == ("trl", [("lend", {"days": 1}, "{'error': 'no'}")])
    assert [(episode.reward, episode.success) for episode in (one, two)] == [(1, True), (1.5, None)]
    assert (text.prompt, calls(text)) == ("Lend it.", [("lend", {"days": 1}, None)])


def test_one_message_a_line(read):
    messages = [user("Lend it."), asks(("a", "lend", "{}")), answers("a", "lent")]
    assert read(*messages).episode == read(messages).episode
    mixed = [message | {"conversation_id": name} for message in messages for name in "xy"]
    assert [(episode.episode_id, results(episode)) for episode in read(*mixed).episodes] == [
        ("x", ["lent"]),
        ("y", ["lent"]),
    ]


def test_codex_rollout(read):
    rows = [
        ("session_meta", {"id": "s1"}),
        ("turn_context", {"model": "m"}),
        ("event_msg", {"type": "token_count"}),
        ("response_item", {"type": "function_call", "call_id": "a", "name": "shell", "arguments": "{}"}),
        ("response_item", {"type": "function_call_output", "call_id": "a", "output": "ran"}),
    ]
    episode = read(*({"type": kind, "payload": payload} for kind, payload in rows)).episode
    assert (episode.episode_id, episode.model, calls(episode)) == ("s1", "m", [("shell", {}, "ran")])
