"""Printing rows as a table, CSV or JSON."""

import csv
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from itertools import chain, count, islice
from types import SimpleNamespace
from typing import Annotated, Any

import typer

from tracelens.cli.terminal import cell, console, json_text, plain, table, warn

_MOST_TABLE_ROWS = 1000
_LONGEST_CELL = 400


class RowFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


RowFormatOption = Annotated[RowFormat, typer.Option("--format", help="How to print the rows.")]


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], output: RowFormat) -> None:
    if output == RowFormat.json:
        _print_json(columns, rows)
    elif columns and output == RowFormat.csv:
        _print_csv(columns, rows)
    elif columns:
        _print_table(columns, rows)


def _print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    keys: list[str] = []
    for name in columns:
        keys.append(
            next(
                key
                for key in chain([name], (f"{name}_{n}" for n in count(1)))
                if key not in keys and (key == name or key not in columns)
            )
        )
    opening = "["
    for row in rows:
        sys.stdout.write(opening + json_text(dict(zip(keys, row, strict=True))))
        opening = ",\n "
    print("[]" if opening == "[" else "]")


def _print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from tracelens.store.csv_text import as_text

    to_terminal = sys.stdout.isatty()

    def spelled(value: Any) -> Any:
        if isinstance(value, str):
            return as_text(plain(value) if to_terminal else value)
        return json_text(value) if isinstance(value, list | dict | bool) else value

    # The writer quotes a carriage return only if its rows end in one.
    writer = csv.writer(SimpleNamespace(write=lambda row: sys.stdout.write(row.removesuffix("\r\n") + "\n")))
    writer.writerow(map(spelled, columns))
    writer.writerows(map(spelled, row) for row in rows)


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    shown = list(islice(rows, _MOST_TABLE_ROWS + 1))
    grid = table()
    for at, name in enumerate(columns):
        numeric = any(type(row[at]) in (int, float, Decimal) for row in shown)
        grid.add_column(cell(name), justify="right" if numeric else "left", overflow="fold")
    for row in shown[:_MOST_TABLE_ROWS]:
        grid.add_row(*(cell(_abridged(value)) for value in row))
    console().print(grid)
    if len(shown) > _MOST_TABLE_ROWS:
        warn(f"only the first {_MOST_TABLE_ROWS:,} rows are shown; --format csv or json prints them all")


def _abridged(value: Any) -> str | None:
    if value is None:
        return None
    text = (
        f"{value:.6g}"
        if isinstance(value, float)
        else json_text(value)
        if isinstance(value, list | dict | bool)
        else str(value)
    )
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
