"""Running a user's SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from tracelens.errors import DatabaseError
from tracelens.store.connection import connect, fetched_rows

_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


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
            # A read-only file alone would still let COPY write other files. PIVOT creates a temporary type.
            if not write and any(
                s.type not in _READING and s.type != duckdb.StatementType.CREATE for s in statements
            ):
                raise DatabaseError(
                    "this statement does more than read; the database is read-only unless you pass --write"
                )
            cursor = connection.execute(query)
            yield Rows([column[0] for column in cursor.description or ()], fetched_rows(cursor))
        except duckdb.Error as error:
            if "read-only mode" in str(error):
                raise DatabaseError("the database is read-only unless you pass --write") from None
            raise DatabaseError(" ".join(str(error).partition("\n\nLINE")[0].split())) from None
