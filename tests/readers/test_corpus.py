import json

from tests.readers.helpers import Reading, flagged


def test_the_files_of_real_producers(corpus):
    folder = corpus / "formats"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        reading = Reading(folder / name)
        counts = len(reading.episodes), sum(len(episode.steps) for episode in reading.episodes)
        assert (counts, reading.rejects, reading.notices) == (
            (expected["episodes"], expected["steps"]),
            [],
            [],
        ), name
        assert sum(len(flagged(episode)) for episode in reading.episodes) <= expected["failed"], name
        assert Reading(folder / name, shard_bytes=1).records == reading.records, name


def test_the_published_tau_bench_run(corpus):
    episodes = Reading(corpus / "tau-bench" / "gpt-4o-airline.json").episodes
    steps = [step for episode in episodes for step in episode.steps]
    assert (len(episodes), len(steps), sum(step.result.startswith("Error: ") for step in steps)) == (
        200,
        1164,
        73,
    )
    assert {(episode.model, episode.env) for episode in episodes} == {("gpt-4o", "airline")}
