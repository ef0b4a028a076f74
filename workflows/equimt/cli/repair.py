"""`equimt repair`."""

import sys
from pathlib import Path
from typing import Annotated, Literal
lazy from tempfile import TemporaryDirectory

import typer

from equimt.cli.options import EncodingOption, JsonOption, SourceColumnOption, TargetColumnOption
from equimt.cli.output import create_progress_bar, print_json
from equimt_core.errors import InputError
lazy from equimt.api.repair import repair, save_bilingual_file
lazy from equimt_core.io.archives import get_content_suffix
lazy from equimt_core.io.downloads import get_local_path
lazy from equimt_core.parallel.translation_unit import ReadOptions

app = typer.Typer()

_MAX_LISTED_CHANGES = 200
"""The maximum number of changes printed to standard error. `--rows` writes all of them."""


@app.command("repair")
def repair_translations(
    lang: Annotated[str, typer.Option(help="The translations' language: es.")],
    file: Annotated[
        str | None,
        typer.Argument(
            help="The path or URL of a bilingual file (XLIFF, TMX, CSV...), replacing --src and --hyp."
        ),
    ] = None,
    src: Annotated[str | None, typer.Option(help="The English source text, one segment per line.")] = None,
    hyp: Annotated[
        str | None,
        typer.Option(help="The translations, one per line, optionally as `source ||| translation`."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file instead of standard output.")
    ] = None,
    suite: Annotated[
        str | None, typer.Option(help="A suite name or a custom table, replacing --src.")
    ] = None,
    gold: Annotated[bool, typer.Option("--gold", help="Use the gold gender labels of the --suite.")] = False,
    genders: Annotated[
        Path | None,
        typer.Option(
            help="A table of gender overrides, with the columns entity, gender and optionally place."
        ),
    ] = None,
    speaker: Annotated[Literal["f", "m"] | None, typer.Option(help='The gender of "I".')] = None,
    resolver: Annotated[
        str, typer.Option(metavar="rules|model|hf:NAME", help="The coreference resolver for pronouns.")
    ] = "rules",
    apply_suggestions: Annotated[
        bool,
        typer.Option("--apply-suggestions", help="Also apply the corrections whose gender is only likely."),
    ] = False,
    rows: Annotated[
        Path | None, typer.Option(help="Write a row for each correction and suggestion, as JSON Lines.")
    ] = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct misgendered people in Spanish translations, and change nothing else."""
    path = None if file is None else get_local_path(file)
    writes_to_terminal = output is None and not as_json and sys.stdout.isatty()
    if writes_to_terminal and path is not None and get_content_suffix(path) in (".xlsx", ".xlsm", ".parquet"):
        raise InputError(
            "a workbook or Parquet file cannot be written to a terminal; specify an output file with -o"
        )
    with create_progress_bar("Repairing") as progress:
        result = repair(
            path,
            lang=lang,
            src=src,
            hyp=hyp,
            suite=suite,
            gold=gold,
            genders=genders,
            speaker=speaker,
            resolver=resolver,
            apply_suggestions=apply_suggestions,
            output=output,
            rows=rows,
            encoding=encoding,
            source_column=source_column,
            target_column=target_column,
            progress=progress,
        )
    if as_json:
        print_json(result.to_dict())
        return
    if output is None and path is None:
        sys.stdout.writelines(f"{line}\n" for line in result.translations)
    elif output is None and path is not None:
        with TemporaryDirectory(prefix="equimt-") as directory:
            save_bilingual_file(
                result,
                path,
                Path(directory, "repaired"),
                lang,
                ReadOptions(encoding, source_column, target_column),
            )
            sys.stdout.buffer.write(Path(directory, "repaired").read_bytes())
    sys.stdout.flush()
    print(result.format_text(_MAX_LISTED_CHANGES), file=sys.stderr)
    if output is None and path is not None:
        print(
            f"{path.name} is unchanged: the result was written to standard output; -o saves it",
            file=sys.stderr,
        )
