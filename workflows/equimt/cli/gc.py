"""`equimt gc`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from equimt.cli.options import JsonOption, StoreOption
from equimt.cli.output import create_progress_bar, print_result
from equimt.cli.signals import install_signal_handlers
lazy from equimt.api.gc import gc

app = typer.Typer()


@app.command("gc")
def collect_garbage(
    store: StoreOption = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete the files; by default, they are only listed.")
    ] = False,
    newest: Annotated[
        int,
        typer.Option(
            min=1, help="The number of runs to retain per study. Failed runs never displace complete runs."
        ),
    ] = 3,
    days: Annotated[
        float, typer.Option(min=0, help="Retain the runs that were active within this many days.")
    ] = 14,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN", help="Also retain this run, in this invocation; repeatable."),
    ] = None,
    idle: Annotated[
        bool,
        typer.Option("--idle", help="Assert that no other process is using the store, so no run is active."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the files in the store that no retained run references, and with --delete delete them."""
    install_signal_handlers()
    with create_progress_bar("Freeing space") as progress:
        result = gc(
            store, delete=delete, newest=newest, days=days, keep=keep or (), idle=idle, progress=progress
        )
    print_result(result, asdict(result), as_json)
    if result.files and not delete:
        print("Nothing was deleted; add --delete to delete these files.", file=sys.stderr)
