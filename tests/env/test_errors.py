import json
from copy import deepcopy

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.env.client import Client, times
from tracelens.env import CalendarEnv

GOOD = {"calendarId": "primary", "summary": "Sync", **times()}


def test_a_validation_error_lists_every_fault_of_shape(client):
    error = client.refused("events_insert", calendarId="primary", start="2026-04-07", end={}, title="Sync")
    assert (error["ok"], error["error_type"], error["tool_name"]) == (
        False,
        "validation_error",
        "events_insert",
    )
    assert error["details"] == {
        "missing_required_fields": ["end.dateTime", "summary"],
        "invalid_fields": [
            {"field": "start", "expected_type": "object", "received_type": "string"},
            {"field": "title", "expected_type": "absent", "received_type": "string"},
        ],
    }


def test_a_permission_error_has_a_status_and_remedies(client):
    error = client.refused("events_insert", **GOOD | {"calendarId": client.calendar("Announcements")})
    assert (error["error_type"], error["http_status"]) == ("permission_error", 403)
    assert "writer" in error["remediation"][0]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(
            ("dateTime", text)
            for text in ("2026-04-07T14:00:00", "2026-04-07", "2026-04-07 14:00:00Z", "tomorrow")
        ),
        *(
            ("dateTime", text)
            for text in ("2026-04-07T14:00Z", "2026-04-07T14:00:00+0100", "2026-02-30T14:00:00Z")
        ),
        *(
            ("dateTime", text)
            for text in ("0001-01-01T00:00:00+23:00", "2026-04-07T24:00:00Z", "２０２６-04-07T14:00:00Z")
        ),
        *(("timeZone", text) for text in ("Eastern Time", "america/new_york", "America", "")),
        *(("recurrence", text) for text in ("weekly", "FREQ=WEEKLY", "RRULE:COUNT=2", "RRULE:FREQ=SECONDLY")),
        ("recurrence", "RRULE:FREQ=DAILY;INTERVAL=7;BYDAY=MO"),
        ("recurrence", "RRULE:FREQ=DAILY;UNTIL=20200101T000000Z"),
        ("recurrence", "RRULE:FREQ=DAILY;UNTIL=20269999T000000Z"),
        ("email", "Alex Chen"),
        ("summary", ""),
    ],
)
def test_a_format_error_shows_what_came_and_what_was_expected(client, field, value):
    spoiled = {
        "dateTime": times(start=value),
        "timeZone": times(timeZone=value),
        "recurrence": {"recurrence": [value]},
        "email": {"attendees": [{"email": value}]},
        "summary": {"summary": value},
    }[field]
    error = client.refused("events_insert", **GOOD | spoiled)
    assert (error["error_type"], error["details"]["received"]) == ("format_error", value)
    assert field in error["details"]["field"]
    assert error["details"]["expected_format"]


def test_an_end_before_the_start_is_refused_even_in_a_patch(client):
    late = {"dateTime": "2026-05-01T00:00:00Z"}
    assert client.refused("events_insert", **GOOD | {"start": late})["error_type"] == "format_error"
    assert client.refused("events_patch", **client.insert(), start=late)["error_type"] == "format_error"


def test_opaque_feedback_is_a_status_and_its_phrase():
    observation = Client(feedback="opaque").send("events_insert", {"calendarId": "primary"})
    assert observation.tool_result == {"ok": False, "http_status": 400, "message": "Bad Request"}
    assert observation.error_message == "Bad Request"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in CalendarEnv().reset().observation.tools_list}
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text() | st.integers(), inner, max_size=3),
    max_leaves=5,
)


def assert_well_behaved(client, tool_name, arguments):
    world = client.env._world
    before, dice = deepcopy(world), world.random.getstate()
    observation = client.send(tool_name, arguments)
    payload = json.dumps(observation.tool_result, ensure_ascii=False, allow_nan=False).encode()
    if not observation.success:
        assert {"ok", "error_type", "tool_name", "message"} <= observation.tool_result.keys()
        assert b"ordering" not in payload and b"resolution" not in payload
        assert (world, world.random.getstate()) == (before, dice)


@given(st.sampled_from(sorted(SCHEMAS)) | st.text(), JUNK)
@example("events_list", {"calendarId": "primary", "maxResults": 10**400})
@example("events_list", {"calendarId": "primary", "maxResults": 2.0})
@example("events_insert", GOOD | {"summary": "\ud800"})
@example("events_insert", GOOD | {"start": object()})
def test_no_arguments_crash_it(tool_name, arguments):
    assert_well_behaved(Client(), tool_name, arguments)


@pytest.mark.parametrize("depth", [200, 400, 100_000])
def test_deep_nesting_does_not_crash_it(client, depth):
    assert (
        client.refused("events_insert", **GOOD, attendees=nested(depth))["error_type"] == "validation_error"
    )


def plausible(schema, name, pools):
    """Values that mostly get past the schema, and so reach the tools' own checks."""
    if name in pools:
        return st.sampled_from(pools[name])
    if schema["type"] == "object":
        fields = {key: plausible(each, key, pools) for key, each in schema["properties"].items()}
        required = {key: fields.pop(key) for key in schema.get("required", ())}
        return st.fixed_dictionaries(required, optional=fields)
    if schema["type"] == "array":
        return st.lists(plausible(schema["items"], f"{name}[]", pools), max_size=2)
    simple = {"string": st.text(max_size=6), "integer": st.integers(0, 60), "boolean": st.booleans()}
    return st.sampled_from(schema["enum"]) if "enum" in schema else simple[schema["type"]]


@settings(max_examples=40)
@given(st.data())
def test_a_refused_call_changes_nothing(data):
    client = Client()
    series, email = client.insert(recurrence=["RRULE:FREQ=DAILY;COUNT=3"])["eventId"], client.colleague()
    calendars = [
        "primary",
        "primary",
        "primary",
        *map(client.calendar, ("video", "Announce", "Milestones")),
        "x",
    ]
    client.insert(calendars[3])
    moments = ["2026-04-07T18:00:00Z", "2026-04-07T20:00:00+01:00", "2099-12-31T23:59:59-23:59", "2026-04-07"]
    pools = {
        **dict.fromkeys(("calendarId", "destination"), calendars),
        **dict.fromkeys(("dateTime", "timeMin", "timeMax"), moments),
        **dict.fromkeys(("email", "value"), (email, "nobody@example.com", "Alex")),
        "eventId": [series, f"{series}_20260408T180000Z", client.insert(id="sync1")["eventId"], "x"],
        "id": ["sync1", "sync2", "primary"],
        "ruleId": [f"user:{email}", "default"],
        "timeZone": ["UTC", "Asia/Kolkata", "Mars"],
        "recurrence[]": ["RRULE:FREQ=WEEKLY", "RRULE:FREQ=MONTHLY;BYDAY=-1FR;COUNT=2", "daily"],
    }
    for _ in range(8):
        tool_name = data.draw(st.sampled_from(sorted(SCHEMAS)))
        assert_well_behaved(client, tool_name, data.draw(plausible(SCHEMAS[tool_name], "", pools)))
