"""The root command, and the entry point of the command line."""

import atexit
import io
import sys
from gc import freeze
from typing import Annotated
lazy from importlib.metadata import version

import typer

from equimt.cli import (
    audit,
    cluster,
    corpus,
    embeddings,
    gate,
    gc,
    models,
    probe,
    releases,
    repair,
    report,
    score,
    setup,
    studies,
)
from equimt.cli.repeated_options import RepeatCheckingGroup
from equimt_core.errors import exit_on_error

app = typer.Typer(
    cls=RepeatCheckingGroup,
    help="Train translation models, measure their gender bias and remove it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(studies.app)
app.add_typer(models.app)
app.add_typer(audit.app)
app.add_typer(repair.app)
app.add_typer(probe.app)
app.add_typer(cluster.app)
app.add_typer(releases.app)
app.add_typer(gc.app)
app.add_typer(corpus.app, name="corpus")
app.add_typer(score.app)
app.add_typer(report.app)
app.add_typer(gate.app)
app.add_typer(embeddings.app, name="embeddings")
app.add_typer(setup.app, name="setup")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"equimt {version('equimt')}")
        raise typer.Exit


@app.callback()
def parse_global_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line, and convert equimt errors to exit codes."""
    atexit.register(freeze)  # garbage collection at exit takes a sixth of a short command's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # the locale's encoding may be unable to encode the output
    with exit_on_error():
        app(prog_name="equimt")
