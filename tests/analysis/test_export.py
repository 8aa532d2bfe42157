import csv
import json

import polars as pl
import pytest

from tests.analysis.traces import NAME_AS_ID, episode
from tracelens.errors import InputError


def test_every_table_goes_to_a_folder(scripted, cli, tmp_path):
    done = cli("export", "-o", "it's here", "--db", scripted.path, "--model", "scripted-hasty")
    folder = tmp_path / "it's here"
    assert done.returncode == 0 and "episodes.parquet (320 rows)" in done.stderr
    episodes, steps = (pl.read_parquet(folder / f"{name}.parquet") for name in ("episodes", "steps"))
    assert steps.height == episodes["step_count"].sum()
    assert pl.read_parquet(folder / "failures.parquet").height == episodes["failure_count"].sum()


def test_json_lines_keep_arguments_as_objects(store, tmp_path):
    store([episode(False)]).export(tmp_path / "steps.jsonl", "steps")
    lines = (tmp_path / "steps.jsonl").read_text(encoding="utf-8").splitlines()
    assert json.loads(lines[1])["arguments"] == NAME_AS_ID["arguments"]


def test_a_csv_cell_is_never_a_formula(store, tmp_path):
    formulas = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", '=HYPERLINK("x", "a,b")']
    db = store(
        [episode(False, model=formula, reward=-1.5) for formula in formulas] + [episode(True, model="a=b")]
    )
    db.export(tmp_path / "episodes.csv", "episodes")
    with (tmp_path / "episodes.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["model"] for row in rows} == {"a=b", *(f"'{formula}" for formula in formulas)}
    assert {row["reward"] for row in rows} == {"-1.5", ""}
    assert all(isinstance(json.loads(row["patterns"]), list) for row in rows)


def test_a_view_is_exported_with_its_filter(scripted, tmp_path):
    path = tmp_path / "reliability.csv"
    assert scripted.where(model="scripted-oracle").export(path, "reliability") == {path: 2}
    assert pl.read_csv(path)["pass_hat_k"].to_list() == [1, 1]


@pytest.mark.parametrize(
    ("name", "tables", "options", "message"),
    [
        ("out.csv", "failure", {}, "did you mean 'failures'"),
        ("out.csv", (), {}, "a file holds one table"),
        ("out.xlsx", "failures", {}, "end the name in"),
        ("tracelens.duckdb", "failures", {"file_format": "csv"}, "will not be overwritten"),
        ("tracelens.duckdb/inside.csv", "failures", {}, "cannot be written"),
    ],
)
def test_a_refused_export_changes_nothing(store, tmp_path, name, tables, options, message):
    db = store([episode(False)])
    with pytest.raises(InputError, match=message):
        db.export(tmp_path / name, tables, **options)
    assert list(tmp_path.iterdir()) == [db.path]
    assert db.overview().height == 1
