"""The table of competing categories, row by row."""

import pytest

from tests.classify.episodes import NOT_FOUND, OK, diagnose, label, only_failure, table, tool

SLOT = {"start": "2031-05-06T14:00:00Z", "end": "2031-05-06T15:00:00Z"}
TAKEN = {"error": "The time slot is already taken"}
BOOK = [
    tool(
        "book_tour", ["guests"], guests="integer", start="object", email={"type": "string", "format": "email"}
    )
]


def row(wanted, *steps, **facts):
    return wanted, steps, facts


def said(wanted, result):
    return row(wanted, ("update_tour", {}, result))


def wrapped(message):
    return {"status": 500, "error": f"Internal Server Error: {message}"}


ROWS = {
    "several faults: the reported one": row(
        "format.email",
        ("book_tour", {"email": "ines@"}, {"error": "email is not a valid email address"}),
        tools=BOOK,
    ),
    "several faults: a reported denial": row(
        "permission", ("book_tour", {"email": "ines@"}, {"error": "Permission denied"}), tools=BOOK
    ),
    "several reported: schema before format": row(
        "schema.missing_field",
        (
            "book_tour",
            {"email": "ines@"},
            {"errors": ["email is not a valid email address", "guests is required"]},
        ),
        tools=BOOK,
    ),
    "several reported, no schema: schema before format": row(
        "schema",
        (
            "book_tour",
            {"email": "ines@"},
            {"errors": ["email is not a valid email address", "guests is required"]},
        ),
    ),
    "several reported: format before permission": said(
        "format", {"errors": ["Permission denied", "Invalid date format"]}
    ),
    "several reported: permission before resolution": said(
        "permission", {"errors": ["Guide not found", "Permission denied"]}
    ),
    "several reported: resolution before ordering": said(
        "resolution", {"errors": ["Tour already exists", "Guide not found"]}
    ),
    "a date where an object is declared": row(
        "schema.wrong_type",
        ("book_tour", {"guests": 2, "start": "2031-05-06"}, {"error": "Invalid start time"}),
        tools=BOOK,
    ),
    "validation of a spelling": said(
        "format", "ValidationError: code: String should match pattern '^[A-Z]{3}$'"
    ),
    "validation of a length": said(
        "format.range", "ValidationError: title: String should have at most 80 characters"
    ),
    "validation of a bound": said(
        "format.range", "ValidationError: guests: Input should be less than or equal to 12"
    ),
    "not found: a name": row("resolution.name_as_id", ("get_tour", {"tour_id": "Old Town Walk"}, NOT_FOUND)),
    "not found: from nowhere": row("resolution.invented_id", ("get_tour", {"tour_id": "t_19"}, NOT_FOUND)),
    "invalid id: another kind": row(
        "resolution.wrong_entity",
        ("list_guides", {}, [{"guide_id": "g_31"}]),
        ("get_tour", {"tour_id": "g_31"}, {"error": "Invalid ID"}),
    ),
    "not found: another container": row(
        "resolution.wrong_entity",
        ("list_tours", {"city_id": "c_1"}, [{"id": "t_19"}]),
        ("get_tour", {"city_id": "c_2", "tour_id": "t_19"}, {"error": "Tour not found"}),
    ),
    "not found: deleted outranks another container": row(
        "ordering.after_delete",
        ("list_tours", {"city_id": "c_1"}, [{"id": "t_19"}]),
        ("delete_tour", {"city_id": "c_1", "tour_id": "t_19"}, OK),
        ("get_tour", {"city_id": "c_2", "tour_id": "t_19"}, {"error": "Tour not found"}),
    ),
    "not found: moved": row(
        "ordering.after_delete",
        ("move_tour", {"city_id": "c_1", "tour_id": "t_19", "destination": "c_2"}, OK),
        ("get_tour", {"city_id": "c_1", "tour_id": "t_19"}, NOT_FOUND),
    ),
    "not found: used up": row(
        "ordering.after_delete",
        ("redeem_coupon", {"coupon_id": "cp_4"}, OK),
        ("redeem_coupon", {"coupon_id": "cp_4"}, NOT_FOUND),
    ),
    "not found: created later outranks a name": row(
        "ordering.before_create",
        ("update_tour", {"tour_id": "Old Town Walk"}, NOT_FOUND),
        ("create_tour", {"name": "Old Town Walk"}, {"id": "t_19"}),
    ),
    "not found: created in the same turn": row(
        "ordering.before_create",
        ("create_tour", {}, {"id": "t_19"}, {"turn": 1}),
        ("update_tour", {"tour_id": "NEW_TOUR_ID"}, NOT_FOUND, {"turn": 1}),
    ),
    "not found: hidden": row(
        "permission",
        ("list_tours", {}, [{"id": "t_19", "accessible": False}]),
        ("get_tour", {"tour_id": "t_19"}, NOT_FOUND),
    ),
    "spelling: a name": row(
        "resolution",
        ("get_tour", {"tour_id": "Old Town Walk"}, {"error": "tour_id does not match pattern ^t_[0-9]+$"}),
    ),
    "spelling: a placeholder": row(
        "resolution", ("get_tour", {"tour_id": "{{tour_id}}"}, {"error": "tour_id must be a valid UUID"})
    ),
    "denied: the task meant another": row(
        "resolution",
        ("update_tour", {"tour_id": "t_1"}, {"error": "Access denied"}),
        expected=[("update_tour", {"tour_id": "t_2"})],
    ),
    "not logged in, with a login tool": row(
        "ordering.missing_prerequisite",
        ("list_tours", {}, {"error": "Not logged in"}),
        tools=[tool("sign_in"), tool("list_tours")],
    ),
    "already exists": said("ordering.duplicate", {"error": "A tour with this name already exists"}),
    "not pending": said("ordering.wrong_state", "Error: tour is not pending"),
    "already cancelled": said("ordering", "Error: this tour is already cancelled"),
    "stale etag": said("ordering.stale_version", {"error": "The etag does not match the current version"}),
    "slot taken, never looked": row("ordering.missing_prerequisite", ("book_tour", SLOT, TAKEN)),
    "slot taken, and seen to be": row(
        "resolution.wrong_time", ("get_freebusy", {}, {"busy": [SLOT]}), ("book_tour", SLOT, TAKEN)
    ),
    "403 for a quota": said("other.rate_limit", {"error": {"code": 403, "message": "Daily quota exceeded"}}),
    "403 for a rate limit": said(
        "other.rate_limit",
        {"error": {"code": 403, "message": "Forbidden", "errors": [{"reason": "userRateLimitExceeded"}]}},
    ),
    "500 around validation": said("schema", wrapped("ValidationError: field 'guests' is required")),
    "500 around a denial": said("permission", wrapped("AccessDenied: user is not allowed to update tours")),
    "500 around not found": said("resolution", wrapped("tour not found")),
    "a shell prints a refusal": row(
        "permission",
        ("bash", {"command": "tourctl publish"}, {"exit_code": 1, "stderr": "HTTP 403: insufficient scope"}),
    ),
    "code prints a refusal": row(
        "other.rate_limit",
        ("execute_code", {"code": "print(api.tours())"}, "{'status': 429, 'error': 'Too Many Requests'}"),
    ),
    "unknown field in a query": row(
        "schema", ("run_sql", {"query": "SELECT prise FROM tours"}, 'ERROR: column "prise" does not exist')
    ),
    "unknown table in a query": row(
        "resolution",
        ("run_sql", {"query": "SELECT price FROM tourz"}, 'ERROR: relation "tourz" does not exist'),
    ),
    "accepted for another person": row(
        "resolution.wrong_entity",
        ("invite_guest", {"email": "al@example.com"}, OK),
        expected=[("invite_guest", {"email": "ali@example.com"})],
    ),
}


@pytest.mark.parametrize(("wanted", "steps", "facts"), **table(ROWS))
def test_row(wanted, steps, facts):
    failure = only_failure(*steps, **facts)
    assert wanted in (failure.category, label(failure)), failure


def test_one_404_comes_out_three_ways():
    call = ("get_report", {"report_id": "r_52"}, "404 Not Found")
    histories = {
        "resolution": ("list_reports", {}, [{"id": "r_11"}]),
        "ordering": ("delete_report", {"report_id": "r_52"}, OK),
        "permission": ("list_reports", {}, [{"id": "r_52", "visibility": "private"}]),
    }
    for category, before in histories.items():
        [failure] = diagnose(before, call).failures
        assert (failure.category, failure.field) == (category, "report_id")
        assert "r_52" in failure.evidence


def test_the_other_faults_of_a_call_are_kept():
    failure = only_failure(
        ("book_tour", {"email": "ines@"}, {"error": "email is not a valid email address"}), tools=BOOK
    )
    [secondary] = failure.secondary
    assert secondary.startswith("schema.missing_field: ")
    assert "guests" in secondary


def test_a_second_reported_fault_is_kept():
    failure = only_failure(("update_tour", {}, {"errors": ["Guide not found", "Permission denied"]}))
    assert {failure.category, *(text.partition(".")[0] for text in failure.secondary)} == {
        "permission",
        "resolution",
    }


def test_a_lone_fault_has_no_secondary_findings():
    assert only_failure(("book_tour", {}, {"error": "guests is required"}), tools=BOOK).secondary == ()
