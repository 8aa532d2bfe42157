import json

import pytest

from tests.analysis.traces import episode, tasks, trials
from tracelens.errors import InputError

GOOD, BAD = "++ " * 18 + "-- -- ", "++ " * 8 + "-- " * 12


def row(comparison, metric="success"):
    return comparison.differences.filter(metric=metric).row(0, named=True)


def test_only_shared_tasks_are_compared_and_the_rest_is_counted(store):
    db = store(
        tasks(GOOD, model="a")
        + trials("easy", "++++", model="a")
        + tasks(BAD, model="b")
        + [episode(False, model="b", task_id="0", outage="timeout"), episode(None, model="b", task_id="19")]
    )
    result = db.compare("a", "b")
    success = row(result)
    assert (success["tasks"], success["a"], success["b"], success["difference"]) == (20, 0.9, 0.4, -0.5)
    assert success["low"] < -0.5 < success["high"] < 0
    assert (result.a.unpaired, result.b.outages, result.b.unknown_outcomes) == (4, 1, 1)
    assert row(result, "resolution")["difference"] == pytest.approx(0.25)
    assert [success["verdict"], row(result, "failures")["verdict"]] == ["worse", "worse"]
    assert row(db.compare("b", "a"))["verdict"] == "better"


def test_a_changed_mix_of_models_is_no_regression(store):
    before = tasks("+++ " * 12, model="strong", run="before") + tasks("- " * 12, model="weak", run="before")
    after = tasks("+ " * 12, model="strong", run="after") + tasks("--- " * 12, model="weak", run="after")
    result = store(before + after).compare("before", "after")
    assert "model" in result.paired_on
    assert (row(result)["tasks"], row(result)["difference"]) == (12, 0)


def test_runs_of_different_models_still_pair(store):
    db = store(tasks(GOOD, model="v1", run="before") + tasks(BAD, model="v2", run="after"))
    assert db.compare("before", "after").regressed(0.1)


def test_settings_compare_with_other_settings_held(store):
    db = store(
        tasks(GOOD, settings={"guard": True, "feedback": "opaque"})
        + tasks(BAD, settings={"feedback": "opaque", "guard": False})
        + tasks("+ " * 20, settings={"feedback": "structured", "guard": False})
        + tasks("- " * 20, settings={"feedback": "opaque"})
    )
    result = db.compare("guard=false", "guard=true")
    assert (row(result)["difference"], result.a.unpaired) == (0.5, 20)
    assert row(db.compare("guard=", "guard=true"))["difference"] == 0.9


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ("a", "bb", "did you mean 'b'"),
        ("a", "a", "must not overlap"),
        ("a", "elsewhere", "no task in common"),
        ("both", "a", "write model=both or run=both"),
    ],
)
def test_sides_that_cannot_be_compared(store, a, b, message):
    others = trials("x", "+", model="elsewhere") + trials(0, "+", model="both", run="both")
    db = store(tasks("+ -", model="a") + tasks("+ -", model="b") + others)
    with pytest.raises(InputError, match=message):
        db.compare(a, b)


def test_the_gate_needs_a_regression_beyond_both_noise_and_the_threshold(store):
    db = store(tasks(GOOD, model="a") + tasks(BAD, model="b") + tasks("++ " * 16 + "-- " * 4, model="c"))
    assert db.compare("a", "b").regressed(0.4)
    assert not db.compare("a", "b").regressed(0.5)
    assert not db.compare("b", "a").regressed(0)
    assert not db.compare("a", "c").regressed(0.02)
    assert db.compare("a", "b").regressed(0.1, "resolution")
    assert not db.compare("a", "b").regressed(0, "schema")
    for threshold in (5, -0.1, float("nan")):
        with pytest.raises(InputError, match=r"such as 0\.05"):
            db.compare("a", "b").regressed(threshold)


def test_the_command_exits_1_only_on_a_failed_gate(store, cli):
    store(tasks(GOOD, model="a") + tasks(BAD, model="b"))
    plain = cli("compare", "a", "b")
    assert plain.returncode == 0 and "−50.0" in plain.stdout and "worse" in plain.stdout
    failed = cli("compare", "a", "b", "--threshold", "0.05", "--format", "json")
    assert failed.returncode == 1 and "Gate failed: B is 50.0 points worse" in failed.stderr
    assert [one["metric"] for one in json.loads(failed.stdout) if one["regressed"]] == ["success"]
    assert cli("compare", "b", "a", "--threshold", "0.05").returncode == 0


def test_a_gate_with_nothing_to_judge_does_not_pass(store, cli):
    store([episode(None, model=model, task_id="t") for model in "ab"])
    done = cli("compare", "a", "b", "--threshold", "0.05")
    assert done.returncode == 2 and "no task has a known outcome" in done.stderr
