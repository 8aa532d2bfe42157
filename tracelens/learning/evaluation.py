"""`evaluate`: the classifier's findings against a label file."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jsonlines
import msgspec

from tracelens.diagnosis import CATEGORIES, Category
from tracelens.errors import InputError
from tracelens.store.connection import connect

NO_FAILURE = "no failure"
Key = tuple[str, int]


class _Label(msgspec.Struct):
    episode_id: str | int
    step_index: int
    category: Category
    also: list[Category] | None = None


@dataclass(frozen=True)
class CategoryScore:
    category: str
    labelled: int
    found: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Evaluation:
    score: float
    """Failures with the right category, over labelled failures and false alarms together."""
    right: int
    wrong: int
    missed: int
    false_alarms: int
    calibration_error: float | None
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    categories: list[CategoryScore]
    confusion: dict[str, dict[str, int]]
    """Counts by labelled category, then by found category."""


def evaluate(labels: str | os.PathLike[str], db: str | os.PathLike[str] = "tracelens.duckdb") -> Evaluation:
    """Compare the overt failures in `db` with a label file.

    Every episode from the files that the labelled episodes came from counts: a step with no label
    did not fail.
    """
    wanted = {(str(label.episode_id), label.step_index): label for label in _read_labels(Path(labels))}
    found = _findings(Path(db), Path(labels), wanted)
    pairs: Counter[tuple[str, str]] = Counter()
    outcomes = []
    for key in wanted.keys() | found.keys():
        guess, confidence = found.get(key, (NO_FAILURE, None))
        label = wanted.get(key)
        truth = NO_FAILURE if label is None else guess if guess in (label.also or ()) else label.category
        pairs[truth, guess] += 1
        if confidence is not None:
            outcomes.append((confidence, truth == guess))
    names = (*CATEGORIES, NO_FAILURE)
    confusion = {truth: {guess: pairs[truth, guess] for guess in names} for truth in names}
    right = sum(pairs[name, name] for name in CATEGORIES)
    missed, false_alarms = sum(pairs[name, NO_FAILURE] for name in names), sum(confusion[NO_FAILURE].values())
    return Evaluation(
        score=right / pairs.total(),
        right=right,
        wrong=pairs.total() - right - missed - false_alarms,
        missed=missed,
        false_alarms=false_alarms,
        calibration_error=calibration_error(outcomes) if outcomes else None,
        categories=[_category_score(name, confusion) for name in CATEGORIES],
        confusion=confusion,
    )


def calibration_error(outcomes: list[tuple[float, bool]]) -> float:
    """Of pairs of a confidence and whether the finding was right."""
    gaps = [0.0] * 10
    for confidence, was_right in sorted(outcomes):
        gaps[min(int(confidence * 10), 9)] += confidence - was_right
    return sum(map(abs, gaps)) / len(outcomes)


def _category_score(name: str, confusion: dict[str, dict[str, int]]) -> CategoryScore:
    right, labelled = confusion[name][name], sum(confusion[name].values())
    found = sum(row[name] for row in confusion.values())
    shares = [(right, found), (right, labelled), (2 * right, found + labelled)]
    return CategoryScore(name, labelled, found, *(part / whole if whole else None for part, whole in shares))


def _read_labels(path: Path) -> Iterator[_Label]:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    for number, line in enumerate(lines, 1):
        try:
            for row in jsonlines.Reader([line]).iter(skip_empty=True):
                yield msgspec.convert(row, _Label, strict=False)
        except jsonlines.InvalidLineError:
            raise InputError(f"{path}:{number}: this line is not a JSON object") from None
        except msgspec.ValidationError as error:
            raise InputError(f"{path}:{number}: {error}") from None


def _findings(db: Path, labels: Path, wanted: dict[Key, _Label]) -> dict[Key, tuple[str, float]]:
    if not wanted:
        raise InputError(f"{labels} holds no labels")
    ids = sorted({episode_id for episode_id, _ in wanted})
    with connect(db) as connection:
        query = """SELECT episode_id, count(*), max(step_count), any_value(source) FROM episodes
            WHERE episode_id IN (SELECT unnest(?)) GROUP BY ALL"""
        stored = {row[0]: row[1:] for row in connection.execute(query, [ids]).fetchall()}
        for episode_id, step in wanted:
            copies, steps, _ = stored.get(episode_id, (0, 0, None))
            if copies != 1:
                problem = (
                    f"{copies} episodes in {db} have that id"
                    if copies
                    else f"it is not in {db}; classify its traces first"
                )
                raise InputError(f"{labels} labels episode {episode_id!r}, but {problem}")
            if not 0 <= step < steps:
                raise InputError(
                    f"{labels} labels step {step} of episode {episode_id!r}, which has {steps} steps"
                )
        query = """SELECT failures.episode_id, step_index, category, confidence
            FROM failures JOIN episodes USING (episode_key)
            WHERE NOT silent AND source IN (SELECT unnest(?))"""
        rows = connection.execute(query, [sorted({source for _, _, source in stored.values()})]).fetchall()
    return {(episode_id, step): (category, confidence) for episode_id, step, category, confidence in rows}
