"""The keys of stored episodes, which are made from their content."""

import msgspec
from xxhash import xxh3_128_hexdigest

from tracelens.trace import Episode

DIGEST_LENGTH = 20
"""In hex digits: among a billion episodes, two share a digest about once in two million such databases."""


def digest_of(data: bytes) -> str:
    return xxh3_128_hexdigest(data)[:DIGEST_LENGTH]


def episode_key(digest: str, occurrence: int) -> str:
    """Identical episodes of one file are told apart by their number."""
    return digest if occurrence == 1 else f"{digest}-{occurrence}"


def content_key(episode: Episode) -> str:
    """What identifies an episode to a correction: nothing that an option of `classify` can change."""
    calls = [(step.tool_name, step.arguments, step.result) for step in episode.steps]
    content = (episode.episode_id, episode.task_id, episode.trial, episode.prompt, calls)
    return digest_of(msgspec.json.encode(content, order="sorted"))
