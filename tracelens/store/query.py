"""Running a user's SQL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from tracelens.errors import DatabaseError
from tracelens.store.connection import connect, fetched_rows

# PIVOT counts as CREATE or MULTI, as it makes a temporary type. The file itself is opened read-only.
_READING = ("SELECT", "EXPLAIN", "CREATE", "MULTI")
_WRITES_ELSEWHERE = re.compile(r"(?:copy|export|attach|install)\b", re.IGNORECASE)


class Rows(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def run_query(db: Path, query: str, *, write: bool = False) -> Iterator[Rows]:
    """The rows of the last statement in `query`, fetched as they are used."""
    with connect(db, write=write, create=False) as connection:
        try:
            statements = connection.extract_statements(query)
            if not statements:
                raise DatabaseError("the query is empty")
            if not write and not all(map(_only_reads, statements)):
                raise DatabaseError(
                    "this statement does more than read; the database is read-only unless you pass --write"
                )
            cursor = connection.execute(query)
            yield Rows([column[0] for column in cursor.description or ()], fetched_rows(cursor))
        except duckdb.Error as error:
            if "read-only mode" in str(error):
                raise DatabaseError("the database is read-only unless you pass --write") from None
            raise DatabaseError(" ".join(str(error).partition("\n\nLINE")[0].split())) from None


def _only_reads(statement: duckdb.Statement) -> bool:
    if statement.type.name == "SELECT":
        return True
    text = statement.query.encode()
    words = (
        text[position : position + 9].decode(errors="ignore")
        for position, _ in duckdb.tokenize(statement.query)
    )
    return statement.type.name in _READING and not any(map(_WRITES_ELSEWHERE.match, words))
