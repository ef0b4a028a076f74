"""`equimt score`."""

import os
from typing import Annotated

import typer

from equimt.cli.options import EncodingOption, JsonOption, SourceColumnOption, TargetColumnOption
from equimt.cli.output import create_progress_bar, print_json
lazy from equimt.api.score import score

app = typer.Typer()


@app.command("score")
def score_translations(
    ref: Annotated[
        str,
        typer.Option(help="The path or URL of the references: one per line, WMT SGML or a bilingual file."),
    ],
    hyp: Annotated[str, typer.Option(help="The translations to score, in any of those formats.")],
    baseline: Annotated[
        str | None, typer.Option(help="Another system's translations, for a paired test.")
    ] = None,
    lang: Annotated[str, typer.Option(help="The target language. It selects METEOR's stemmer.")] = "es",
    src_lang: Annotated[
        str | None, typer.Option(help="The source language of a bilingual file.", show_default="en, or es")
    ] = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score translations with BLEU, chrF, TER and METEOR."""
    # Thread startup costs more than the small matrix products.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with create_progress_bar("Scoring") as progress:
        quality = score(
            ref=ref,
            hyp=hyp,
            baseline=baseline,
            lang=lang,
            src_lang=src_lang,
            encoding=encoding,
            source_column=source_column,
            target_column=target_column,
            progress=progress,
        )
    if as_json:
        print_json(quality.to_dict())
    else:
        print(quality, *quality.signature.split(), sep="\n")
