"""The episodes that a question is about.

Each statistic is written once, as a view over `episodes` and `failures`. A scope narrows those tables with
temporary views of the same names and makes the statistics again on top, so every filter reaches every answer.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from tracelens import store
from tracelens.errors import DatabaseError, InputError, unknown_name
from tracelens.store.connection import connect

if TYPE_CHECKING:
    import polars as pl

Parameters = Sequence[Any] | Mapping[str, Any] | None

_DEFINITION = re.compile(r"^CREATE OR REPLACE ((?:VIEW|MACRO) (\w+).*?);$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Filter:
    """Keeps the episodes whose `column` has one of `values`."""

    column: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {' or '.join(self.values)}"


@cache
def definitions() -> dict[str, str]:
    """The views and macros of the store by name, each as it reads after CREATE."""
    scripts = sorted((Path(store.__file__).parent / "views").glob("*.sql"))
    found = (_DEFINITION.finditer(script.read_text(encoding="utf-8")) for script in scripts)
    return {match[2]: match[1] for matches in found for match in matches}


class Scope:
    def __init__(self, connection: duckdb.DuckDBPyConnection, filters: Sequence[Filter] = ()) -> None:
        self.filters = tuple(filters)
        self.connection = connection
        self._defined: set[str] = set()
        [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
        self._stored = '"' + catalog.replace('"', '""') + '".main'
        if filters:
            self._narrow()

    def frame(self, query: str, parameters: Parameters = None) -> "pl.DataFrame":
        import polars as pl

        self.prepare(query)
        # Through the Arrow stream, as `.pl()` would import pyarrow.
        return pl.DataFrame(self.connection.sql(query, params=parameters))

    def rows(self, query: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        self.prepare(query)
        cursor = self.connection.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def prepare(self, query: str) -> None:
        """Define the views that `query` names, and those that they rest on."""
        for name in re.findall(r"\w+", query.lower()):
            if name in definitions() and name not in self._defined:
                self._defined.add(name)
                self.prepare(definitions()[name])
                self.connection.execute(f"CREATE OR REPLACE TEMP {definitions()[name]}")

    def _narrow(self) -> None:
        conditions = []
        for index, chosen in enumerate(self.filters):
            # A view cannot hold a parameter, but it can read a variable.
            self.connection.execute(f"SET VARIABLE filter_{index} = ?", [self._stored_values(chosen)])
            conditions.append(f"list_contains(getvariable('filter_{index}'), {chosen.column})")
        self.connection.execute(
            f"CREATE TEMP VIEW episodes AS FROM {self._stored}.episodes WHERE {' AND '.join(conditions)}"
        )
        for table in ("steps", "failures"):
            self.connection.execute(
                f"CREATE TEMP VIEW {table} AS FROM {self._stored}.{table} "
                "SEMI JOIN temp.main.episodes USING (episode_key)"
            )

    def _stored_values(self, chosen: Filter) -> list[str]:
        """The stored values that a filter means. A misspelt one must not pass for an empty result."""
        query = f"SELECT DISTINCT {chosen.column} FROM {self._stored}.episodes WHERE {chosen.column} NOT NULL"
        known = [value for (value,) in self.connection.execute(query).fetchall()]
        if not chosen.values:
            raise InputError(f"the filter on {chosen.column} has no value")
        matched = []
        for value in chosen.values:
            if not (found := _matches(chosen.column, value, known)):
                if not known:
                    raise InputError(f"no episode has a {chosen.column}, so none can be {value!r}")
                raise unknown_name(chosen.column, value, known)
            matched += found
        return matched


def _matches(column: str, value: str, known: list[str]) -> list[str]:
    if value in known:
        return [value]
    found = [candidate for candidate in known if fnmatchcase(candidate, value)]
    if found or column != "source":
        return found
    # A file or folder, as it is typed from here or by the end of its path.
    parts = f"/{Path(value).as_posix().strip('/')}/"
    whole = Path(value).resolve()
    return [
        source
        for source in known
        if parts in f"/{Path(source).as_posix()}/" or Path(source).is_relative_to(whole)
    ]


@contextmanager
def open_scope(path: Path, filters: Sequence[Filter] = ()) -> Iterator[Scope]:
    """A read-only scope, which holds the file only until it is left."""
    with connect(path) as connection:
        try:
            yield Scope(connection, filters)
        except duckdb.Error as error:
            raise DatabaseError(" ".join(str(error).split("\n\n")[0].split())) from error
