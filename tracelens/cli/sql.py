"""`tracelens sql`."""

from typing import Annotated

import typer

from tracelens.cli.app import DEFAULT_DATABASE, DatabaseOption, app
from tracelens.cli.rows import RowFormat, RowFormatOption, print_rows


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="A DuckDB query.")],
    db: DatabaseOption = DEFAULT_DATABASE,
    output: RowFormatOption = RowFormat.table,
    write: Annotated[
        bool, typer.Option("--write", help="Allow statements that change the database.")
    ] = False,
) -> None:
    """Query the database, read-only by default.

    Example: tracelens sql "SELECT category, count(*) FROM failures GROUP BY ALL"
    """
    from tracelens.store.query import run_query

    with run_query(db, query, write=write) as result:
        print_rows(result.columns, result.rows, output)
