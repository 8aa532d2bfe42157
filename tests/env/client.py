"""A short way to call tools in tests."""

from tracelens.env import CalendarEnv, ToolCallAction


def times(start="2026-04-07T14:00:00-04:00", end="2026-04-07T15:00:00-04:00", **zone):
    return {"start": {"dateTime": start, **zone}, "end": {"dateTime": end, **zone}}


class Client:
    def __init__(self, task=None, seed=0, ambiguity="explicit", **options):
        self.env = CalendarEnv(**options)
        self.env.reset(seed, task, ambiguity)

    def send(self, tool_name, arguments):
        return self.env.step(ToolCallAction(tool_name=tool_name, arguments=arguments)).observation

    def ok(self, tool_name, **arguments):
        observation = self.send(tool_name, arguments)
        assert observation.success, observation.error_message
        return observation.tool_result

    def refused(self, tool_name, **arguments):
        observation = self.send(tool_name, arguments)
        assert not observation.success, observation.tool_result
        return observation.tool_result

    def calendar(self, words):
        """The id of the first calendar whose description has these words."""
        entries = self.ok("calendars_list", showHidden=True)["items"]
        return next(entry["id"] for entry in entries if words in entry.get("description", ""))

    def colleague(self):
        return self.ok("people_search", query="data analyst")["items"][0]["email"]

    def insert(self, calendar="primary", **fields):
        """Create an event, and give the arguments that name it."""
        event = self.ok("events_insert", **{"calendarId": calendar, "summary": "Sync", **times(), **fields})
        return {"calendarId": calendar, "eventId": event["id"]}
