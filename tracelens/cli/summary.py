"""`tracelens summary`: the headline tables."""

from tracelens.cli.answering import (
    Format,
    FormatOption,
    LevelFilter,
    ModelFilter,
    RunFilter,
    SourceFilter,
    narrowed,
)
from tracelens.cli.app import DEFAULT_DATABASE, DatabaseOption, app
from tracelens.cli.terminal import console, print_json


@app.command()
def summary(
    db: DatabaseOption = DEFAULT_DATABASE,
    model: ModelFilter = None,
    ambiguity: LevelFilter = None,
    source: SourceFilter = None,
    run: RunFilter = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Print success, failures, the ambiguity gap and what to fix first.

    \b
    Example:
      tracelens summary --model 'gpt-*' --ambiguity described
    """
    tables = narrowed(db, model, ambiguity, source, run).summary()
    if output_format is Format.JSON:
        print_json([{"table": name, **row} for name, frame in tables.items() for row in frame.to_dicts()])
        return

    from tracelens.cli.summary_tables import blocks

    out = console()
    for place, block in enumerate(blocks(tables)):
        if place:
            out.print()
        out.print(block)
