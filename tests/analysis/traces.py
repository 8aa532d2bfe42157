"""Small episodes whose diagnosis is beyond doubt, and databases made from them as a user would."""

import tracelens
from tracelens.agents import run_episodes, write_traces
from tracelens.database import Database
from tracelens.store.connection import connect

LOOKUP = {
    "tool_name": "list_projects",
    "arguments": {},
    "result": {"items": [{"id": "p_81f2", "name": "Platform Engineering"}]},
}
CREATE = {
    "tool_name": "create_ticket",
    "arguments": {"project_id": "p_81f2", "title": "Fix login"},
    "result": {"id": "t_77a1", "title": "Fix login"},
}
EXPECTED = [{"tool_name": "create_ticket", "arguments": {"project_id": "p_81f2"}}]


def refused(message, status=400, tool="create_ticket", **arguments):
    return {
        "tool_name": tool,
        "arguments": arguments or CREATE["arguments"],
        "result": {"error": {"status": status, "message": message}},
        "ok": False,
    }


NAME_AS_ID = refused("Not Found", 404, project_id="Platform Engineering", title="Fix login")
MISSING_TITLE = refused("missing required field 'title'", project_id="p_81f2")
RATE_LIMITED = refused("Too many requests", 429)


def episode(success, *steps, **keys):
    """With no steps given, a success does the task, and a failure sends a name for an id."""
    steps = steps or (LOOKUP, CREATE if success else NAME_AS_ID)
    prompt = "Open a ticket, Fix login, in Platform Engineering."
    return {"model": "m", "prompt": prompt, "success": success, "steps": list(steps), **keys}


def trials(task, outcomes, **keys):
    """An episode for each character of `outcomes`: `+` succeeds and `-` fails."""
    return [
        episode(mark == "+", task_id=str(task), trial=index, **keys) for index, mark in enumerate(outcomes)
    ]


def tasks(outcomes, **keys):
    """A task for each word of `outcomes`."""
    return [one for task, marks in enumerate(outcomes.split()) for one in trials(task, marks, **keys)]


def database_of(folder, episodes):
    path = folder / "tracelens.duckdb"
    tracelens.ingest(episodes, db=path)
    return Database(path)


def with_inferred_levels(db):
    """Turn the levels of the run named `guessed` into estimates, whatever the classifier would estimate."""
    with connect(db.path, write=True) as connection:
        for table in ("episodes", "failures"):
            connection.execute(
                f"UPDATE {table} SET ambiguity_inferred = true "
                "WHERE episode_key IN (SELECT episode_key FROM episodes WHERE run = 'guessed')"
            )
    return db


def scripted_database(folder):
    """Three scripted agents at every level with two trials, one of them in both feedback modes."""
    runs = [("oracle", "structured"), ("careful", "structured"), ("hasty", "structured"), ("hasty", "opaque")]
    files = [folder / f"{agent}-{feedback}.jsonl" for agent, feedback in runs]
    for file, (agent, feedback) in zip(files, runs, strict=True):
        write_traces(run_episodes(agent, 160, seed=1, trials=2, feedback=feedback, run=feedback), file)
    return database_of(folder, files)
