"""What is stored is whole, so that a later classifier needs no files."""

import json

import pytest

import tracelens
from tests.store.helpers import FORBIDDEN, TOOLS, assert_whole, column, episode, rows

TEXT = "nul \x00 quote ' \" back\\slash \\u0000 \r\n\t\u2028 é 𝄞 '); DROP TABLE steps; --"
VALUES = {
    "big integers": [2**53 + 1, 2**63, 2**64, -(2**63) - 1, 10**40 + 1],
    "floats": [0.1, 1.0, -0.0, 1e-320, 1.7976931348623157e308, 0.30000000000000004],
    "text": TEXT,
    "odd keys": {"": 1, "a": 2, "A": 3, "\x00": 4, "$.x": 5},
    "lookalikes": ["007", "2020-01-02", "true", "null", '{"a": 1}'],
    "JSON in a string": '{"a":  1}',
    "empty": [{}, [], "", None],
    "empty string": "",
    "false": False,
    "deep": json.loads("[" * 150 + "]" * 150),
}


@pytest.fixture(scope="module", params=["loaded directly", "through Parquet"])
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    episodes = [
        episode(
            name,
            steps=[{"tool_name": "echo", "arguments": {"value": value}, "result": value}],
            tools=[{"name": "echo", "input_schema": {"type": "object", "default": value}}],
            expected=[{"tool_name": "echo", "arguments": {"value": value}}],
            unknown_key=[value],
        )
        for name, value in VALUES.items()
    ]
    step = FORBIDDEN | {"tool_name": TEXT, "arguments": TEXT, "user": TEXT}
    episodes.append(episode(TEXT, model=TEXT, system=TEXT, prompt=TEXT, answer=TEXT, steps=[step]))
    parts = folder / "parts" if request.param == "through Parquet" else None
    assert tracelens.ingest(episodes, folder / "values.duckdb", parts=parts).added == len(episodes)
    return folder / "values.duckdb"


@pytest.mark.parametrize("name", VALUES)
def test_json_values(stored, name):
    [row] = rows(
        stored,
        f"""SELECT arguments, result, tools, expected, episodes.metadata
        FROM episodes JOIN steps USING (episode_key) JOIN toolsets USING (toolset_key)
        WHERE episodes.episode_id = '{name}'""",
    )
    arguments, result, tools, expected, metadata = map(json.loads, row)
    found = [
        arguments["value"],
        result,
        tools[0]["input_schema"]["default"],
        expected[0]["arguments"]["value"],
        metadata["unknown_key"][0],
    ]
    # By repr, as 1.0 == 1 and False == 0.
    assert list(map(repr, found)) == [repr(VALUES[name])] * 5


def test_texts(stored):
    [(*texts, arguments)] = rows(
        stored,
        """SELECT episodes.episode_id, model, system, prompt, answer, tool_name, user_message, arguments
        FROM episodes JOIN steps USING (episode_key) WHERE model IS NOT NULL""",
    )
    assert [*texts, json.loads(arguments)] == [TEXT] * 8


def test_a_result_of_20_mb(write_traces, tmp_path):
    result = {"log": 'a "quoted" line\n' * 1_250_000}
    large = episode("large", steps=[{"tool_name": "read_log", "result": result}, FORBIDDEN])
    db = tmp_path / "large.duckdb"
    assert tracelens.ingest(write_traces([episode("before"), large, episode("after")]), db).added == 3
    [stored] = column(db, "SELECT result FROM steps WHERE tool_name = 'read_log'")
    is_whole = json.loads(stored) == result
    assert is_whole
    assert_whole(db)


@pytest.mark.parametrize(
    "odd",
    [
        {"trial": 2**63},
        {"reward": 10**400},
        {"steps": [FORBIDDEN | {"turn": 2**70}]},
        {"steps": [FORBIDDEN | {"result": '{"error": "no such order \\ud800"}'}]},
        {"prompt": "\ud800"},
    ],
    ids=["trial", "reward", "turn", "surrogate in a message", "surrogate"],
)
def test_a_value_that_fits_no_column_stops_nothing(write_traces, db, odd):
    result = tracelens.ingest(write_traces([episode("odd", **odd), episode("plain")]), db)
    assert (result.added, result.rejected) == (2, 0)
    assert_whole(db)


def test_a_list_of_tools_is_stored_once(db):
    tracelens.ingest([episode("a", tools=TOOLS), episode("b", tools=TOOLS)], db)
    assert [json.loads(tools) for tools in column(db, "SELECT tools FROM toolsets")] == [TOOLS]
