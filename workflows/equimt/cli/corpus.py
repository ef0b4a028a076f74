"""`equimt corpus convert`, `stats` and `augment`."""

import sys
from pathlib import Path
from typing import Annotated
lazy import shutil
lazy import tempfile

import typer

from equimt.cli.options import (
    EncodingOption,
    FilesArgument,
    JsonOption,
    SourceColumnOption,
    SourceLanguageOption,
    TargetColumnOption,
    TargetLanguageOption,
)
from equimt.cli.output import create_progress_bar, print_result
lazy from equimt.api.corpus import augment_corpus, corpus_stats, read_corpus
lazy from equimt_core.io.skipped_input import format_skips

app = typer.Typer(help="Read, describe and augment parallel text.", no_args_is_help=True)


@app.command()
def convert(
    files: FilesArgument,
    src: SourceLanguageOption = "en",
    tgt: TargetLanguageOption = "es",
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
) -> None:
    """Print each pair as source<TAB>target, without filtering."""
    pairs = read_corpus(
        *files, src=src, tgt=tgt, encoding=encoding, source_column=source_column, target_column=target_column
    )
    # Buffer the output, so that a parse error in the last line does not leave a partial corpus in a pipe.
    with tempfile.TemporaryFile() as buffer_file:
        buffer_file.writelines(f"{source}\t{target}\n".encode() for source, target in pairs)
        buffer_file.seek(0)
        shutil.copyfileobj(buffer_file, sys.stdout.buffer)
        sys.stdout.flush()
    sys.stderr.writelines(f"{line}\n" for line in format_skips(pairs.skipped_input))


@app.command("stats")
def show_stats(
    files: FilesArgument,
    src: SourceLanguageOption = "en",
    tgt: TargetLanguageOption = "es",
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count pairs, words, gendered pronouns and occupation forms by gender, and show the first pair."""
    result = corpus_stats(
        *files, src=src, tgt=tgt, encoding=encoding, source_column=source_column, target_column=target_column
    )
    print_result(result, result.to_dict(), as_json)


@app.command()
def augment(
    files: FilesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The source<TAB>target file to write.")],
    src: SourceLanguageOption = "en",
    tgt: TargetLanguageOption = "es",
    names: Annotated[bool, typer.Option(help="Swap first names too.")] = True,
    only_gendered: Annotated[
        bool, typer.Option("--only-gendered", help="Drop the pairs that have no counterfactual.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, help="The number of workers; by default, one per core.")
    ] = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write each pair followed by its gender-swapped counterfactual."""
    with create_progress_bar("augment") as progress:
        result = augment_corpus(
            *files,
            output=output,
            src=src,
            tgt=tgt,
            names=names,
            only_gendered=only_gendered,
            threads=threads,
            encoding=encoding,
            source_column=source_column,
            target_column=target_column,
            progress=progress,
        )
    print_result(result, result.to_dict(), as_json)
