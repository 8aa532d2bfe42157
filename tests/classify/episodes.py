"""Short ways to write episodes. A step is `(tool, arguments, result)`, and maybe a dict of more keys."""

import tracelens

OK = {"ok": True}
NOT_FOUND = {"error": "404 Not Found"}


def episode(*steps, expected=None, **facts):
    written = [
        {"tool_name": tool, "arguments": arguments, "result": result, **dict(*more)}
        for tool, arguments, result, *more in steps
    ]
    if expected is not None:
        facts["expected"] = [{"tool_name": tool, "arguments": arguments} for tool, arguments in expected]
    return {"steps": written, **facts}


def tool(name, /, required=(), **properties):
    """A tool whose properties are each a schema, or the name of a type."""
    schemas = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return {
        "name": name,
        "inputSchema": {"type": "object", "properties": schemas, "required": list(required)},
    }


def diagnose(*steps, taxonomy=None, **facts):
    diagnosis = tracelens.diagnose(episode(*steps, **facts), taxonomy=taxonomy)
    assert not [warning for warning in diagnosis.warnings if "crashed" in warning]
    return diagnosis


def only_failure(*steps, **facts):
    failures = diagnose(*steps, **facts).failures
    assert len(failures) == 1, failures
    return failures[0]


def label(failure):
    return f"{failure.category}.{failure.subtype}"


def table(rows):
    """The arguments of `parametrize` for a dict of named rows."""
    return {"argvalues": list(rows.values()), "ids": list(rows)}
