"""`equimt translate`, `rescore` and `export`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from equimt.cli.options import EncodingOption, SourceColumnOption, StoreOption, TargetColumnOption
lazy from equimt.api import models
lazy from equimt.api.corpus import read_corpus
lazy from equimt.inputs.arguments import download_if_url, load_lines, require_exactly_one
lazy from equimt_core.errors import InputError
lazy from equimt_core.io import text
lazy from equimt_core.io.archives import get_content_suffix
lazy from equimt_core.io.encoding import decode_blocks
lazy from equimt_core.io.skipped_input import log_skips
lazy from equimt_core.parallel.formats import SGML_SUFFIXES, read_monolingual_file
lazy from equimt_core.parallel.reader import is_bilingual
lazy from equimt_core.parallel.translation_unit import ReadOptions
lazy from equimt_nmt.decoding.base import iterate_windows

app = typer.Typer()

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A directory, hf:NAME, RUN/VARIANT such as latest/gn-glove, or released."
    ),
]


@app.command()
def translate(
    model: ModelArgument,
    file: Annotated[
        Path | None, typer.Argument(help="One sentence per line, or WMT SGML; by default, standard input.")
    ] = None,
    store: StoreOption = None,
    beam: Annotated[int | None, typer.Option(help="Overrides the study's beam size.")] = None,
    gender: Annotated[
        Literal["auto", "f", "m", "both", "neutral"],
        typer.Option(
            case_sensitive=False,
            help="The gender for people whose gender the source does not specify. `both` writes f, a tab, then m. "
            "`neutral` writes English with singular they.",
        ),
    ] = "auto",
    src: Annotated[str | None, typer.Option(help="The source language, if the model has several.")] = None,
    tgt: Annotated[str | None, typer.Option(help="The target language, if the model has several.")] = None,
    encoding: EncodingOption = None,
) -> None:
    """Translate text, with one output line per input line."""
    translator = models.load_translator(model, store, beam=beam, gender=gender, src=src, tgt=tgt)
    input_batches = _read_input_batches(file, *translator.languages, encoding)
    for translations in translator.translate_batches(
        window for lines in input_batches for window in iterate_windows(lines)
    ):
        _print_lines(translations)


@app.command()
def rescore(
    model: ModelArgument,
    file: Annotated[str | None, typer.Argument(help="A bilingual file, instead of --src and --hyp.")] = None,
    src: Annotated[str | None, typer.Option(help="The English sources, one sentence per line.")] = None,
    hyp: Annotated[str | None, typer.Option(help="Any system's Spanish translations.")] = None,
    store: StoreOption = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
) -> None:
    """Select the gender inflections of existing translations with an adapted model."""
    require_exactly_one({"--src": src, "a bilingual file": file}, "the English")
    require_exactly_one({"--hyp": hyp, "a bilingual file": file}, "the translations")
    if file is not None:
        pairs = read_corpus(file, encoding=encoding, source_column=source_column, target_column=target_column)
        sources, translations = map(list, zip(*pairs, strict=True))
        log_skips(pairs.skipped_input, "the bilingual file")
    else:
        source_path = download_if_url(src or "")
        sources = load_lines(source_path, "en", encoding=encoding)
        translations = load_lines(download_if_url(hyp or ""), "es", source_path, encoding)
    _print_lines(models.rescore(model, sources, translations, store))


@app.command()
def export(
    model: ModelArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="A new or empty output directory.")],
    store: StoreOption = None,
) -> None:
    """Write a model to a directory, for use without a store."""
    print(f"Wrote {models.export(model, out, store)}", file=sys.stderr)


def _read_input_batches(
    file: Path | None, source_language: str, target_language: str, encoding: str | None
) -> Iterable[list[str]]:
    """Return batches of input lines as they become available.

    This allows a client to write a line and wait for its translation.
    """
    if file is None or file == Path("-"):
        blocks = decode_blocks(sys.stdin.buffer, "standard input", encoding)  # type: ignore[arg-type]
        return text.split_lines(blocks, "standard input")
    if is_bilingual(file, source_language, target_language, ReadOptions(encoding)):
        raise InputError(
            f"{file} is a bilingual file, but `translate` expects one sentence per line; "
            "`equimt corpus convert` writes its sources as the first column"
        )
    is_sgml = get_content_suffix(file) in SGML_SUFFIXES
    return (
        [list(read_monolingual_file(file, source_language, encoding=encoding))]
        if is_sgml
        else text.read_sentence_batches(file, encoding)
    )


def _print_lines(lines: list[str]) -> None:
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
