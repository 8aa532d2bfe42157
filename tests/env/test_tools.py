import pytest

from tests.env.client import Client, times

WEEKLY = {"recurrence": ["RRULE:FREQ=WEEKLY;COUNT=3"]}


def occurrences(client, calendar="primary"):
    return client.ok("events_list", calendarId=calendar, q="Sync", singleEvents=True)["items"]


def test_the_organisation_has_namesakes_zones_and_look_alikes(client):
    people = client.ok("people_search", query="")["items"]
    assert len({person["timeZone"] for person in people}) >= 4
    assert len({person["team"] for person in people if person["name"].startswith("Alex ")}) == 2
    names = [entry["summary"] for entry in client.ok("calendars_list")["items"]]
    assert sum(name.startswith("Platform Engineering") for name in names) == 2


def test_primary_is_an_alias(client):
    own = client.ok("calendars_get", calendarId="primary")
    assert client.ok("events_get", **client.insert() | {"calendarId": own["id"]})["summary"] == "Sync"


def test_hidden_calendars_are_listed_only_when_asked_for(client):
    usual, every = (client.ok("calendars_list", showHidden=flag)["items"] for flag in (False, True))
    assert [entry["hidden"] for entry in every if entry not in usual] == [True]


def test_pages_add_up_to_the_whole_list(client):
    whole = client.ok("events_list", calendarId="primary", maxResults=50)
    page = client.ok("events_list", calendarId="primary", maxResults=4)
    token, items = page["nextPageToken"], page["items"]
    while "nextPageToken" in page:
        page = client.ok("events_list", calendarId="primary", maxResults=4, pageToken=page["nextPageToken"])
        items += page["items"]
    assert {"items": items} == whole
    assert (
        client.refused("events_list", calendarId="primary", q="x", pageToken=token)["error_type"]
        == "format_error"
    )


def test_a_series_keeps_its_wall_clock_time_across_daylight_saving(client):
    client.insert(
        **times("2026-03-03T09:00:00-05:00", "2026-03-03T10:00:00-05:00", timeZone="America/New_York"),
        **WEEKLY,
    )
    starts = [event["start"]["dateTime"] for event in occurrences(client)]
    assert starts == ["2026-03-03T09:00:00-05:00", "2026-03-10T09:00:00-04:00", "2026-03-17T09:00:00-04:00"]


def test_one_occurrence_can_change_or_go_alone(client):
    series = client.insert(**WEEKLY)
    first, second, third = (
        {"calendarId": "primary", "eventId": event["id"]} for event in occurrences(client)
    )
    client.ok("events_delete", **first)
    client.ok("events_patch", **second, location="Roof")
    assert [event.get("location") for event in occurrences(client)] == ["Roof", None]
    assert client.refused("events_get", **first)["http_status"] == 410
    client.ok("events_delete", **series)
    assert occurrences(client) == []
    assert client.refused("events_get", **third)["http_status"] == 410


def test_a_stale_etag_is_refused(client):
    event = client.insert()
    etag = client.ok("events_get", **event)["etag"]
    assert client.ok("events_patch", **event, etag=etag, summary="New")["etag"] != etag
    assert client.refused("events_delete", **event, etag=etag)["http_status"] == 412


def test_a_room_takes_one_booking_at_a_time(client):
    room = client.calendar("video wall")
    booking = client.insert(room)
    overlapping = times("2026-04-07T18:30:00Z", "2026-04-07T19:30:00Z")
    assert (
        client.refused("events_insert", calendarId=room, summary="B", **overlapping)["error_type"]
        == "conflict"
    )
    assert client.refused("events_move", **client.insert(), destination=room)["error_type"] == "conflict"
    client.insert(room, **times("2026-04-07T19:00:00Z", "2026-04-07T20:00:00Z"))
    client.ok("events_patch", **booking, **times("2026-04-07T17:30:00Z", "2026-04-07T18:30:00Z"))


def test_order_matters(client):
    guest = {"attendees": [{"email": client.colleague()}]}
    event = {"calendarId": "primary", "eventId": "sync2026"}
    assert client.refused("events_add_attendees", **event, **guest)["http_status"] == 404
    client.insert(id="sync2026")
    client.ok("events_add_attendees", **event, **guest)
    assert client.refused("events_add_attendees", **event, **guest)["http_status"] == 409
    new = client.ok("calendars_insert", summary="New")["id"]
    client.ok("events_move", **event, destination=new)
    assert client.refused("events_get", **event)["http_status"] == 404
    client.ok("calendars_delete", calendarId=new)
    assert client.refused("events_get", **event | {"calendarId": new})["http_status"] == 410


def test_guests_are_busy_and_must_exist_if_they_are_colleagues(client):
    email = client.colleague()
    window = {"timeMin": "2026-04-07T00:00:00Z", "timeMax": "2026-04-08T00:00:00Z", "timeZone": "UTC"}
    event = client.insert(attendees=[{"email": email}, {"email": "guest@example.org"}])
    busy = client.ok("freebusy_query", **window, items=[{"id": email}])["calendars"][email]["busy"]
    assert busy == [{"start": "2026-04-07T18:00:00+00:00", "end": "2026-04-07T19:00:00+00:00"}]
    client.ok("events_remove_attendee", **event, email=email)
    assert client.ok("freebusy_query", **window, items=[{"id": email}])["calendars"][email]["busy"] == []
    assert (
        client.refused("events_patch", **event, attendees=[{"email": "alex@example.com"}])["http_status"]
        == 404
    )


def test_sharing_can_be_granted_changed_and_revoked(client):
    email = client.colleague()
    rule = client.ok(
        "acl_insert", calendarId="primary", role="reader", scope={"type": "user", "value": email}
    )
    client.ok("acl_patch", calendarId="primary", ruleId=rule["id"], role="writer")
    assert rule | {"role": "writer"} in client.ok("acl_list", calendarId="primary")["items"]
    client.ok("acl_delete", calendarId="primary", ruleId=rule["id"])
    assert client.env.verify().unwanted == ()


@pytest.mark.parametrize(
    ("words", "statuses"),
    [
        (None, [200, 403, 403, 403]),
        ("Announcements", [200, 200, 403, 403]),
        ("Working", [200, 200, 200, 403]),
        ("Milestones", [200, 200, 200, 200]),
    ],
)
def test_each_role_allows_more_than_the_last(client, words, statuses):
    target = {"calendarId": client.calendar(words) if words else client.colleague()}
    calls = {
        "calendars_get": {},
        "events_list": {},
        "events_insert": {"summary": "A", **times()},
        "calendars_delete": {},
    }
    results = [client.send(name, target | arguments).tool_result for name, arguments in calls.items()]
    assert [result.get("http_status", 200) for result in results] == statuses


def test_an_unshared_calendar_does_not_admit_to_existing():
    client = Client("unshared")
    people = client.ok("people_search", query="")["items"]
    (calendar,) = (person["calendar"] for person in people if person["calendar"]["accessRole"] == "none")
    assert client.refused("calendars_get", calendarId=calendar["id"])["error_type"] == "not_found"


def test_a_private_event_shows_only_its_time():
    client = Client("private_event")
    _, event_id, _, calendar_id, _ = client.env.task.prompt.split("`")
    event = {"calendarId": calendar_id, "eventId": event_id}
    assert client.ok("events_get", **event).keys() == {"id", "start", "end", "visibility"}
    assert client.ok("events_list", calendarId=calendar_id, q="talk about")["items"] == []
    assert client.refused("events_delete", **event)["http_status"] == 403


def test_a_token_expires_and_is_refreshed_without_new_scopes():
    client = Client("handover")
    assert client.ok("token_info")["remainingCalls"] == 1
    client.ok("calendars_list")
    assert client.refused("calendars_list")["http_status"] == 401
    client.ok("token_refresh")
    client.ok("calendars_list")

    client = Client("missing_scope")
    client.ok("token_refresh")
    assert "calendar.acls" in client.refused("acl_delete", calendarId="primary", ruleId="x")["message"]
