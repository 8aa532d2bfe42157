"""Tools for access control lists."""

from tracelens.env.refusals import conflict, denied, not_found
from tracelens.env.tools.access import find_calendar, require_known
from tracelens.env.tools.tool import CALENDAR_ID, EMAIL, Arguments, Result, record, text, tool
from tracelens.env.values import read_email
from tracelens.env.world import ROLES, Calendar, World

_ROLE = {"role": text(enum=list(ROLES))}
_RULE = {"calendarId": CALENDAR_ID, "ruleId": text("A rule's id: 'user:' and the email address.")}
_GRANTEE = {"scope": record({"type": text(enum=["user"]), "value": EMAIL})}


@tool(record({"calendarId": CALENDAR_ID}), "calendar.read", read_only=True)
def acl_list(world: World, arguments: Arguments) -> Result:
    """List who has access to a calendar. Needs the writer role."""
    calendar = find_calendar(world, arguments["calendarId"], "writer")
    everyone = {"id": "default", "role": calendar.default_role, "scope": {"type": "default"}}
    return {"items": [*(_show(calendar, email) for email in calendar.acl), everyone]}


@tool(record({"calendarId": CALENDAR_ID} | _ROLE | _GRANTEE), "calendar.acls")
def acl_insert(world: World, arguments: Arguments) -> Result:
    """Share a calendar with a person. Needs the owner role."""
    email = read_email(arguments["scope"]["value"], "scope.value")
    calendar = find_calendar(world, arguments["calendarId"], "owner")
    require_known(world, email)
    if email in calendar.acl:
        raise conflict(f"A rule for {email} already exists on this calendar.")
    calendar.acl[email] = arguments["role"]
    return _show(calendar, email)


@tool(record(_RULE | _ROLE), "calendar.acls", destructive=True)
def acl_patch(world: World, arguments: Arguments) -> Result:
    """Change a person's role on a calendar. Needs the owner role."""
    calendar, email = _find_rule(world, arguments)
    calendar.acl[email] = arguments["role"]
    return _show(calendar, email)


@tool(record(_RULE), "calendar.acls", destructive=True)
def acl_delete(world: World, arguments: Arguments) -> Result:
    """Stop sharing a calendar with a person. Needs the owner role."""
    calendar, email = _find_rule(world, arguments)
    del calendar.acl[email]
    return {"id": arguments["ruleId"], "deleted": True}


def _find_rule(world: World, arguments: Arguments) -> tuple[Calendar, str]:
    calendar = find_calendar(world, arguments["calendarId"], "owner")
    kind, _, email = arguments["ruleId"].lower().partition(":")
    if kind == "default" or email == world.user.email:
        raise denied(
            "You do not have permission to change your own rule or the default one.", "Ask an administrator."
        )
    if kind != "user" or email not in calendar.acl:
        raise not_found("Rule", arguments["ruleId"])
    return calendar, email


def _show(calendar: Calendar, email: str) -> Result:
    return {"id": f"user:{email}", "role": calendar.acl[email], "scope": {"type": "user", "value": email}}


TOOLS = (acl_list, acl_insert, acl_patch, acl_delete)
