"""Judging stored episodes again: all of them after the taxonomy changed, or one after a user corrected it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from tracelens.classify import Correction, wording_of
from tracelens.diagnosis import CATEGORIES
from tracelens.errors import DatabaseError, InputError, unknown_name
from tracelens.ingestion.worker import Corrections, judge
from tracelens.store.connection import StrPath, connect, scratch_directory
from tracelens.store.episodes import replace_diagnoses, stored_episodes
from tracelens.store.keys import content_key
from tracelens.store.parts import Parts, write_parts
from tracelens.store.rows import DiagnosisRows
from tracelens.taxonomy import Subtype, Taxonomy, load_taxonomy
from tracelens.trace import Episode

NOT_FAILED = "ok"
_EPISODES_PER_PART = 5000


@dataclass(frozen=True)
class ReclassifyResult:
    episodes: int
    changed_steps: int
    """Steps that are now judged otherwise: failed or not, or of another subtype."""


def reclassify(db: StrPath = "tracelens.duckdb", *, taxonomy: StrPath | None = None) -> ReclassifyResult:
    """Judge every stored episode again, without its file. Corrections are kept."""
    loaded = load_taxonomy(taxonomy)
    with connect(db, write=True, create=False) as connection, scratch_directory(Path(db)) as scratch:
        parts = _judged(stored_episodes(connection), loaded, stored_corrections(connection), scratch)
        connection.begin()
        changed = replace_diagnoses(connection, parts)
        connection.commit()
        [(episodes,)] = connection.execute("SELECT count(*) FROM episodes").fetchall()
    return ReclassifyResult(episodes, changed)


def correct(
    episode: str,
    step: int,
    label: str,
    db: StrPath = "tracelens.duckdb",
    *,
    note: str | None = None,
    taxonomy: StrPath | None = None,
) -> None:
    """Overrule the classifier on one step, for good.

    `episode` is an id or a key. `label` is a subtype, `category.subtype`, or "ok" for a step that
    did not fail.
    """
    loaded = load_taxonomy(taxonomy)
    subtype = _subtype_named(label, loaded)
    with connect(db, write=True, create=False) as connection, scratch_directory(Path(db)) as scratch:
        [(key, stored)] = stored_episodes(connection, _key_of(connection, episode))
        if not 0 <= step < len(stored.steps):
            raise InputError(
                f"episode {episode!r} has {len(stored.steps)} steps, numbered from 0; there is no step {step}"
            )
        query = "SELECT 1 FROM failures WHERE episode_key = ? AND step_index = ? AND silent"
        silent = connection.execute(query, [key, step]).fetchall()
        content = content_key(stored)
        connection.begin()
        connection.execute(
            "DELETE FROM corrections WHERE content_key = ? AND step_index = ?", [content, step]
        )
        connection.execute(
            "INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                content,
                key,
                step,
                subtype and subtype.category,
                subtype and subtype.name,
                note,
                "" if silent else wording_of(stored, step, loaded),
            ],
        )
        replace_diagnoses(
            connection, _judged([(key, stored)], loaded, stored_corrections(connection), scratch)
        )
        connection.commit()


def stored_corrections(connection: duckdb.DuckDBPyConnection) -> Corrections:
    corrections: dict[str, dict[int, Correction]] = defaultdict(dict)
    query = "SELECT content_key, step_index, category, subtype, note FROM corrections"
    for content, step, *fields in connection.execute(query).fetchall():
        corrections[content][step] = Correction(*fields)
    return dict(corrections)


def _judged(
    episodes: Iterable[tuple[str, Episode]], taxonomy: Taxonomy, corrections: Corrections, scratch: Path
) -> list[Parts]:
    remaining = iter(episodes)
    written: list[Parts] = []
    while not written or written[-1].files:
        rows = DiagnosisRows()
        for key, episode in islice(remaining, _EPISODES_PER_PART):
            rows.add(key, episode, judge(episode, taxonomy, corrections))
        try:
            written.append(write_parts(rows.tables(), scratch, str(len(written))))
        except OSError as error:
            raise DatabaseError(f"cannot write to {scratch}: {error.strerror}; nothing was changed") from None
    return written


def _subtype_named(label: str, taxonomy: Taxonomy) -> Subtype | None:
    if label == NOT_FAILED:
        return None
    if label in CATEGORIES:
        names = ", ".join(name for name, subtype in taxonomy.subtypes.items() if subtype.category == label)
        raise InputError(f"name a subtype of {label}: {names}")
    category, _, name = label.rpartition(".")
    if name not in taxonomy.subtypes:
        raise unknown_name("subtype", name, taxonomy.subtypes)
    if category not in ("", taxonomy.subtypes[name].category):
        raise InputError(f"{name} is a subtype of {taxonomy.subtypes[name].category}, not of {category}")
    return taxonomy.subtypes[name]


def _key_of(connection: duckdb.DuckDBPyConnection, episode: str) -> str:
    query = (
        "SELECT episode_key FROM episodes WHERE ? IN (episode_key, episode_id) ORDER BY episode_key LIMIT 6"
    )
    keys: list[str] = [key for (key,) in connection.execute(query, [episode]).fetchall()]
    if not keys:
        raise InputError(f"no episode has the id or key {episode!r}")
    if len(keys) > 1:
        raise InputError(f"several episodes have the id {episode!r}; name one by its key: {', '.join(keys)}")
    return keys[0]
