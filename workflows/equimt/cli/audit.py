"""`equimt suite` and `equimt audit`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from equimt.cli.options import EncodingOption, JsonOption, SourceColumnOption, StoreOption, TargetColumnOption
from equimt.cli.output import create_progress_bar, print_json
from equimt_core.errors import InputError
from equimt_gender.languages.registry import LANGUAGES
lazy from equimt.api.audit import audit, suite
lazy from equimt_evaluate.suites.registry import SUITES

app = typer.Typer()


@app.command("suite")
def print_suite(
    name: Annotated[
        str | None, typer.Argument(help="A built-in suite, or a custom table. Omit it to list the suites.")
    ] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a suite's source sentences, to translate with any system."""
    if name is None:
        listing = {
            name: {
                "summary": suite_spec.summary,
                "source_lang": suite_spec.source_lang,
                "languages": suite_spec.languages,
            }
            for name, suite_spec in SUITES.items()
        }
        lines = [
            f"{name:18} {suite_spec.source_lang} -> {' '.join(suite_spec.languages):12} {suite_spec.summary}"
            for name, suite_spec in SUITES.items()
        ]
    else:
        lines = suite(name, encoding)
    if as_json:
        print_json(listing if name is None else {"suite": name, "sources": lines})
    else:
        typer.echo("\n".join(lines).encode())


@app.command("audit")
def audit_translations(
    lang: Annotated[
        str,
        typer.Option(
            help=f"The translations' language: {', '.join(LANGUAGES)}, or en for a suite into English."
        ),
    ],
    file: Annotated[
        str | None,
        typer.Argument(
            help="The path or URL of a bilingual file (XLIFF, TMX, CSV...), replacing --src and --hyp."
        ),
    ] = None,
    suite: Annotated[str | None, typer.Option(help="A name from `equimt suite`, or a custom table.")] = None,
    src: Annotated[str | None, typer.Option(help="Unannotated English text, one segment per line.")] = None,
    hyp: Annotated[
        str | None,
        typer.Option(help="The translations, one per line, optionally as `source ||| translation`."),
    ] = None,
    ref: Annotated[
        str | None,
        typer.Option(help="English references for a Spanish --src, to score dropped subjects and su."),
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(help="A shell command that translates standard input, one output line per input line."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A model directory, hf:NAME or RUN/VARIANT.")] = None,
    store: StoreOption = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            help="Seconds without output before --command is killed.", show_default="60, plus 1 per 10 lines"
        ),
    ] = None,
    rows: Annotated[Path | None, typer.Option(help="Write a row for each person, as JSON Lines.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a self-contained HTML page.")] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", hidden=True)] = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score the gender of each person in a system's translations. Exits 0 regardless of the scores."""
    if output is not None:  # users expect -o, because `repair` has it
        raise InputError(
            "audit has no -o; save an HTML page with --html FILE, or the findings with --rows FILE"
        )
    if command is None and model is None:  # a command or model would inherit the thread limit
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # thread startup costs more than the computation
    with create_progress_bar("Auditing") as progress:
        result = audit(
            file,
            lang=lang,
            suite=suite,
            src=src,
            hyp=hyp,
            ref=ref,
            command=command,
            model=model,
            store=store,
            timeout=timeout,
            rows=rows,
            html=html,
            encoding=encoding,
            source_column=source_column,
            target_column=target_column,
            progress=progress,
        )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result.format_text(use_color=sys.stdout.isatty(), show_all_sentences=suite is None))
