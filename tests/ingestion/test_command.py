"""What `classify` prints, the help, and what the command does without."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tests.store.helpers import FINE, TOOLS, episode, rows
from tracelens.cli import app

HEAVY = {"altair", "dask", "distributed", "numpy", "pandas", "polars", "pyarrow", "scipy", "sklearn"}
WATCHED = """
import atexit, json, resource, sys
from tracelens.cli import main

def report():
    started = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
    print(json.dumps([started, sorted({name.partition(".")[0] for name in sys.modules})]))

atexit.register(report)
main()
"""


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [(*path, name)]


def table_of(summary):
    heading, _, *body = summary.split("\n\n", 1)[1].splitlines()
    cells = (line.replace("·", "0").rsplit(None, len(heading.split())) for line in body if line.strip("─"))
    return {name: dict(zip(heading.split(), map(int, counts), strict=True)) for name, *counts in cells}


def test_the_summary(cli, write_traces):
    traces = write_traces(
        [
            episode("a", model="large", ambiguity="named"),
            episode("b", model="large", ambiguity="indirect"),
            episode("c", model="small", ambiguity="named", steps=[FINE]),
        ]
    )
    done = cli("classify", traces)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[:2] == [
        "Read 3 episodes: 3 new.",
        "tracelens.duckdb holds 3 episodes, 5 steps, 2 failures (2 overt, 0 silent).",
    ]
    counts = table_of(done.stdout)
    assert {name: (row["episodes"], row["permission"], row["schema"]) for name, row in counts.items()} == {
        "large": (2, 2, 0),
        "small": (1, 0, 0),
        "named": (2, 1, 0),
        "indirect": (1, 1, 0),
        "all": (3, 2, 0),
    }
    again = cli("classify", traces).stdout.splitlines()
    assert again == ["Read 3 episodes: 0 new, 3 already stored.", *done.stdout.splitlines()[1:]]


def test_the_summary_stays_short_and_names_stay_text(cli, write_traces):
    names = ["[red]x\x1b[2J"] * 2 + [f"m{number}" for number in range(40)]
    counts = table_of(cli("classify", write_traces([episode(model=name) for name in names])).stdout)
    assert counts[r"[red]x\x1b[2J"]["episodes"] == 2
    assert (counts["29 more models"]["episodes"], counts["all"]["episodes"]) == (29, 42)


def test_options_fill_in_only_what_is_missing(cli, write_traces, tmp_path, db):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    own = episode("own", model="m", run="r", ambiguity="named", tools=[{"name": "list_orders"}])
    options = ["--model", "x", "--run", "y", "--ambiguity", "indirect", "--tools", "tools.json"]
    assert cli("classify", write_traces([episode("bare"), own]), *options).returncode == 0
    query = (
        "SELECT model, run, ambiguity, tools->>'$[0].name' FROM episodes JOIN toolsets USING (toolset_key)"
    )
    assert sorted(rows(db, query)) == [
        ("m", "r", "named", "list_orders"),
        ("x", "y", "indirect", "get_order"),
    ]


def test_progress_is_shown_on_a_terminal(write_traces, tmp_path):
    command = [sys.executable, "-m", "tracelens", "classify", write_traces([episode()])]
    screen, terminal = pty.openpty()
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert process.stdout.read().startswith(b"Read 1 episode")
    assert b"Classifying" in shown


def test_the_tau_bench_run(cli, corpus):
    for news in ("200 new", "0 new"):
        done = cli("classify", corpus / "tau-bench" / "gpt-4o-airline.json")
        assert done.returncode == 0
        for words in (f": {news}", "200 episodes, 1,164 steps", "(73 overt"):
            assert words in done.stdout


@pytest.mark.parametrize("arguments", [["--help"], ["classify", "--help"]], ids=" ".join)
def test_help_imports_nothing_heavy(python, arguments):
    _, modules = json.loads(python(WATCHED, *arguments).splitlines()[-1])
    assert "typer" in modules
    assert not (HEAVY | {"duckdb", "jsonschema_rs", "loky", "pydantic"}) & set(modules)


def test_a_small_file_needs_no_worker_and_no_frame_library(python, write_traces):
    traces = write_traces([episode(f"e{number}") for number in range(200)])
    started, modules = json.loads(python(WATCHED, "classify", traces, "--workers", 4).splitlines()[-1])
    assert not started
    assert not (HEAVY | {"loky"}) & set(modules)


@pytest.mark.parametrize("path", list(commands(get_command(app))), ids=" ".join)
def test_every_command_has_help_with_an_example_that_uses_its_own_options(path):
    shown = CliRunner().invoke(app, [*path, "--help"])
    assert shown.exit_code == 0
    _, _, below_usage = shown.output.partition("\n\n")
    description, _, options = " ".join(below_usage.split()).partition(" Options:")
    _, found, example = description.partition("Arguments:")[0].partition(f"tracelens {' '.join(path)}")
    assert found
    assert [word for word in example.split() if word.startswith("--") and word not in options] == []


def test_output_is_whole_in_an_ascii_locale(cli, write_traces, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = cli("classify", write_traces([episode(model="模型")]))
    assert done.returncode == 0
    assert "模型" in done.stdout
