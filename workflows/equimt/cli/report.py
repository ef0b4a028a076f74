"""`equimt report`."""

from pathlib import Path
from typing import Annotated

import typer

from equimt.cli.options import JsonOption, StoreOption
from equimt.cli.output import print_json
lazy from equimt.api.report import report

app = typer.Typer()


@app.command("report")
def save_report(
    run: Annotated[str, typer.Argument(help="A name from `equimt runs`.")] = "latest",
    out: Annotated[Path | None, typer.Option(help="The output directory.", show_default="report-RUN")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a run's conclusions, and save its HTML report, results and tables."""
    saved_report = report(run, out, store=store)
    if as_json:
        print_json(saved_report.results)
    else:
        print(saved_report)
