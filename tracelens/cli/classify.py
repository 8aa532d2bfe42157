"""`tracelens classify`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracelens.cli.app import DEFAULT_DATABASE, DatabaseOption, TaxonomyOption, ToolsOption, app
from tracelens.cli.terminal import cell, console, plain, table, warn

if TYPE_CHECKING:
    from tracelens.ingestion.pipeline import IngestResult
    from tracelens.store.overview import Counts

_MOST_LINES = 20
_MOST_MODELS = 12


def _text(metavar: str, help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help_text)
    return option


@app.command()
def classify(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders, globs, or - for standard input.")
    ],
    db: DatabaseOption = DEFAULT_DATABASE,
    tools: ToolsOption = None,
    model: Annotated[str | None, _text("NAME", "The model, for episodes that name none.")] = None,
    run: Annotated[str | None, _text("NAME", "A name for this run, to compare it with another.")] = None,
    ambiguity: Annotated[str | None, _text("LEVEL", "The level, for episodes that declare none.")] = None,
    model_key: Annotated[str | None, _text("KEY", "The metadata key that holds the model.")] = None,
    run_key: Annotated[str | None, _text("KEY", "The metadata key that holds the run's name.")] = None,
    ambiguity_key: Annotated[str | None, _text("KEY", "The metadata key that holds the level.")] = None,
    input_format: Annotated[str | None, _text("NAME", "Read as this format instead of detecting it.")] = None,
    taxonomy: TaxonomyOption = None,
    workers: Annotated[int | None, _text("N", "Processes to judge with.  [default: one per core]")] = None,
    scheduler: Annotated[str | None, _text("ADDRESS", "Judge on the Dask cluster of this scheduler.")] = None,
    parts: Annotated[Path | None, _text("DIR", "Also keep the rows as Parquet parts in this folder.")] = None,
) -> None:
    """Find, explain and store the failed steps of traces.

    Example: tracelens classify traces.jsonl --model my-model
    """
    from tracelens.ingestion.pipeline import ingest
    from tracelens.store.overview import count_groups

    with _progress_bar() as progress:
        result = ingest(
            paths,
            db,
            tools=tools,
            model=model,
            run=run,
            ambiguity=ambiguity,
            model_key=model_key,
            run_key=run_key,
            ambiguity_key=ambiguity_key,
            input_format=input_format,
            taxonomy=taxonomy,
            workers=workers,
            scheduler=scheduler,
            parts=parts,
            progress=progress,
        )
    _list("skipped", [f"{file.name}: {file.reason}" for file in result.skipped], len(result.skipped))
    _list("warning", result.warnings, len(result.warnings))
    _list("rejected", result.rejects, result.rejected)
    _print_summary(result, count_groups(db))
    raise typer.Exit(1 if result.rejected else 0)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int | None], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Classifying", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _list(kind: str, items: Sequence[object], total: int) -> None:
    for item in items[:_MOST_LINES]:
        warn(f"{kind}: {item}")
    if total > _MOST_LINES:
        warn(f"{kind}: and {total - _MOST_LINES:,} more")


def _print_summary(result: "IngestResult", groups: "list[Counts]") -> None:
    from tracelens.diagnosis import CATEGORIES
    from tracelens.trace import AMBIGUITY_LEVELS

    read = f"Read {_count(result.episodes, 'episode')}: {result.added:,} new"
    if result.added < result.episodes:
        read += f", {result.episodes - result.added:,} already stored"
    print(
        read
        + (
            f"; {_count(result.rejected, 'record')} rejected (see the rejects table)."
            if result.rejected
            else "."
        )
    )
    episodes, steps, silent, *by_category = _total(groups) or (0, 0, 0)
    failures = (
        f"{_count(sum(by_category), 'failure')} ({sum(by_category) - silent:,} overt, {silent:,} silent)"
    )
    print(
        f"{plain(result.database)} holds {_count(episodes, 'episode')}, {_count(steps, 'step')}, {failures}."
    )
    if not groups:
        return
    models = {
        model: _total(group for group in groups if group.model == model)
        for model in {group.model for group in groups}
    }
    largest = sorted(models, key=lambda model: (-models[model][0], model or ""))
    sections = [[(model or "(no model)", models[model]) for model in largest[:_MOST_MODELS]]]
    if rest := largest[_MOST_MODELS:]:
        sections[0].append(
            (f"{len(rest)} more models", _total(group for group in groups if group.model in rest))
        )
    levels = [(level, inferred) for inferred in (False, True) for level in (*AMBIGUITY_LEVELS, None)]
    sections.append(
        [
            ((level or "(no level)") + " (inferred)" * inferred, numbers)
            for level, inferred in levels
            if (
                numbers := _total(
                    group for group in groups if (group.ambiguity, group.inferred) == (level, inferred)
                )
            )
        ]
    )
    sections.append([("all", _total(groups))])
    grid = table()
    grid.padding = (0, 0)
    grid.add_column("", overflow="fold")
    for heading in ("episodes", *CATEGORIES):
        grid.add_column(heading, justify="right", no_wrap=True)
    for section in sections:
        for name, numbers in section:
            grid.add_row(
                cell(name), *(f"{number:,}" if number else "·" for number in (numbers[0], *numbers[3:]))
            )
        if section is not sections[-1]:
            grid.add_row()
    print()
    console().print(grid)


def _total(groups: "Iterable[Counts]") -> tuple[int, ...]:
    return tuple(map(sum, zip(*(group.numbers for group in groups), strict=True)))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
