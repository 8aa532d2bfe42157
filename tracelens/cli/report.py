"""`tracelens report`: one HTML file to send, or one chart as a picture."""

from pathlib import Path
from typing import Annotated

import typer

from tracelens.cli.answering import LevelFilter, ModelFilter, RunFilter, SourceFilter, narrowed
from tracelens.cli.app import DEFAULT_DATABASE, DatabaseOption, app
from tracelens.cli.terminal import warn


@app.command()
def report(
    db: DatabaseOption = DEFAULT_DATABASE,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help="The page; or a .png or .svg, for one chart."),
    ] = Path("report.html"),
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    max_episodes: Annotated[int, typer.Option(min=0, metavar="N", help="The most episodes to list.")] = 200,
    chart: Annotated[
        str | None, typer.Option(metavar="NAME", help="The chart for a picture, if not the dashboard.")
    ] = None,
    model: ModelFilter = None,
    ambiguity: LevelFilter = None,
    source: SourceFilter = None,
    run: RunFilter = None,
) -> None:
    """Write the findings, fixes, dashboard and failed episodes as one offline page.

    \b
    Examples:
      tracelens report -o report.html
      tracelens report -o gap.png --chart ambiguity_gap
    """
    database = narrowed(db, model, ambiguity, source, run)
    if chart or output.suffix.lower() in (".png", ".svg"):
        from tracelens.charts.catalog import save_picture

        save_picture(database.chart(chart or "dashboard"), output)
    else:
        database.report(output, title=title, max_episodes=max_episodes)
    warn(f"Wrote {output}")
