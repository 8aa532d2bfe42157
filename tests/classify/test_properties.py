"""Any JSON gets a diagnosis, and the same one each time."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

import tracelens
from tests.classify.episodes import episode, tool

# Random text alone would seldom fail a step, and so would reach no rule.
KEYS = st.sampled_from(
    [
        "id",
        "pot_id",
        "name",
        "start",
        "end",
        "timeZone",
        "email",
        "path",
        "url",
        "method",
        "code",
        "command",
        "error",
        "status",
        "ok",
        "message",
        "arguments",
    ]
)
WORDS = st.sampled_from(
    [
        "p_1",
        "Blue Pot",
        "a/b",
        "a@b",
        "primary",
        "2031-05-06T14:00:00Z",
        "0001-01-01T00:00:00",
        "2031-13-45",
        '{"id":',
        "DELETE",
        404,
        500,
    ]
)
REFUSALS = st.sampled_from(
    [
        "Not Found",
        "Bad Request",
        "Forbidden",
        "id is required",
        "invalid email",
        "invalid date",
        "slot is taken",
        "already exists",
        "not logged in",
    ]
)
NAMES = st.sampled_from(
    [
        "get_pot",
        "create_pot",
        "update_pot",
        "delete_pot",
        "move_pot",
        "login",
        "bash",
        "call_tool",
        "http_request",
    ]
)
VALUES = st.recursive(
    WORDS
    | st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)
OBJECTS = st.dictionaries(KEYS, WORDS | VALUES, max_size=3)
RESULTS = st.one_of(VALUES, st.builds(json.dumps, VALUES), st.fixed_dictionaries({"error": REFUSALS}))
STEPS = st.lists(st.tuples(NAMES, st.one_of(OBJECTS, VALUES), RESULTS), min_size=1, max_size=5)
TOOLS = st.sampled_from(
    [None, [tool("update_pot", ["id"], id="string", start="object"), tool("get_pot"), tool("login")]]
)


@settings(max_examples=200)
@given(STEPS, st.none() | st.lists(st.tuples(NAMES, OBJECTS), max_size=2), TOOLS)
def test_any_json_is_diagnosed_the_same_twice(steps, expected, tools):
    trace = episode(*steps, expected=expected, tools=tools, prompt="Fire the Blue Pot.", success=False)
    untouched = copy.deepcopy(trace)
    diagnosis = tracelens.diagnose(trace)
    assert diagnosis.warnings == ()
    assert trace == untouched
    assert tracelens.diagnose(untouched) == diagnosis
    assert diagnosis.cause
    indexes = [failure.step_index for failure in diagnosis.failures]
    assert indexes == sorted(set(indexes))
    for failure in diagnosis.failures:
        assert failure.evidence and failure.remedy and 0 < failure.confidence <= 1
        assert failure.caused_by is None or failure.caused_by in indexes[: indexes.index(failure.step_index)]


@settings(max_examples=100)
@given(STEPS, TOOLS)
def test_the_guard_answers_any_json_with_json(steps, tools):
    guard = tracelens.Guard(tools)
    for name, arguments, result in steps:
        for error in (guard.check(name, arguments), guard.record(name, arguments, result)):
            assert error is None or json.loads(json.dumps(error))["ok"] is False
