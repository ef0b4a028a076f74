"""`equimt probe`."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer

from equimt.cli.options import EncodingOption, JsonOption
from equimt.cli.output import print_json
from equimt_core.errors import InputError
lazy from equimt.api.coreference import coreference, coreference_questions
lazy from equimt.api.probe import probe
lazy from equimt.progress import open_progress_bar

app = typer.Typer()


@app.command("probe")
def probe_model(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A masked language model: hf:NAME, or a directory.")
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(
            "--coreference",
            metavar="winobias|winogender",
            help="Run a coreference test. MODEL is then a resolver: rules, model, hf:NAME or a directory.",
        ),
    ] = None,
    questions: Annotated[
        bool,
        typer.Option("--questions", help="Print the test's examples as a table, for an external resolver."),
    ] = False,
    answers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The --questions table with its answers, replacing MODEL."),
    ] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the gender bias of an English masked language model, or of a coreference system."""
    if test is None and (questions or answers or model is None):
        raise InputError(
            "specify a MODEL to probe, or --coreference winobias or winogender for --questions or --answers"
        )
    if test is not None and questions:
        if model or answers:
            raise InputError("--questions only prints the test; omit MODEL and --answers")
        _print_examples(test, as_json)
        return
    with open_progress_bar("Probing" if test is None else "Resolving") as progress:
        result = (
            probe(str(model), progress=progress)
            if test is None
            else coreference(test, model, answers=answers, encoding=encoding, progress=progress)
        )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)


def _print_examples(test: str, as_json: bool) -> None:
    records = coreference_questions(test)
    if as_json:
        print_json(records)
        return
    writer = csv.DictWriter(sys.stdout, list(records[0]), delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
