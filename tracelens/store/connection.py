"""Opening the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb


@contextmanager
def connect(path: Path, *, write: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that is closed on leaving, so that the file is locked no longer than needed."""
    new = not path.exists()
    with duckdb.connect(path, read_only=not write) as connection:
        here = Path(__file__).parent
        if write:
            for script in sorted(here.glob("migrations/*.sql")) * new + sorted(here.glob("views/*.sql")):
                connection.execute(script.read_text())
        yield connection
