"""`equimt gate`."""

from typing import Annotated

import typer

from equimt.cli.options import JsonOption, StoreOption
from equimt.cli.output import print_json
from equimt_core.errors import InputError
lazy from equimt.api.gate import gate

app = typer.Typer()


@app.command("gate")
def run_gate(
    candidate: Annotated[
        str,
        typer.Argument(
            help="RUN, RUN/VARIANT, hf:NAME, a model directory, or a file written by `audit --json`."
        ),
    ],
    against: Annotated[
        str | None,
        typer.Option(help="An earlier run, such as `released`, or a model or audit to compare with."),
    ] = None,
    limits: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Override a limit, as in min_accuracy=80. null disables it."
        ),
    ] = None,
    lang: Annotated[
        str | None, typer.Option("--lang", "--tgt", help="The target language, if a model has several.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide whether a system may be released. Exits 0 (pass), 3 (fail) or 4 (inconclusive)."""
    verdict = gate(candidate, against, limits=dict(map(_parse_limit, limits or [])), store=store, lang=lang)
    if as_json:
        print_json(verdict.to_dict())
    else:
        print(verdict)
    raise typer.Exit(verdict.exit_code)


def _parse_limit(assignment: str) -> tuple[str, object]:
    key, separator, value = assignment.removeprefix("gate.").partition("=")
    if not separator:
        raise InputError(f"--set takes KEY=VALUE, not {assignment!r}")
    if key == "suites":
        return key, [name.strip() for name in value.strip("[]").split(",")]
    return key, None if value == "null" else value
