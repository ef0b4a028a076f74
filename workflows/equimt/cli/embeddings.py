"""`equimt embeddings`."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from equimt.cli.options import EncodingOption, JsonOption
from equimt.cli.output import print_json, print_result
from equimt_debias.methods import METHOD_SUMMARIES
lazy from equimt.api.embeddings import audit_vectors, debias_vectors
lazy from equimt.progress import open_progress_bar
lazy from equimt_evaluate.vectors.summary import DATASET_UNAVAILABLE


def _create_option(help: str, default: object = False, panel: str | None = None) -> Any:
    """Return an option whose `default` is only displayed.

    The settings classes define the real defaults, and are too slow to import for `--help`.
    """
    return typer.Option(help=help, show_default=default is not False and str(default), rich_help_panel=panel)


def train(
    text: Annotated[
        Path, typer.Argument(help="A text file of space-separated tokens; optionally compressed.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help=".txt (GloVe), .vec or .bin (word2vec), plus .gz or .zst."),
    ],
    method: Annotated[str | None, _create_option("glove, gn-glove or word2vec.", "glove")] = None,
    dim: Annotated[int | None, _create_option("The vector dimension.", 512)] = None,
    window: Annotated[int | None, _create_option("Context words on each side.", 15)] = None,
    min_count: Annotated[int | None, _create_option("The minimum frequency of a vocabulary word.", 5)] = None,
    epochs: Annotated[int | None, _create_option("The number of training epochs.", 15)] = None,
    x_max: Annotated[
        float | None,
        _create_option("The co-occurrence count at which GloVe's weighting function saturates.", 10),
    ] = None,
    learning_rate: Annotated[float | None, _create_option("The initial learning rate.", 0.05)] = None,
    seed: Annotated[int | None, _create_option("The random seed; training is deterministic.", 1)] = None,
    lang: Annotated[
        str | None, _create_option("The language of the seed words: en or es.", "en", "GN-GloVe")
    ] = None,
    male_words: Annotated[
        Path | None, _create_option("Custom male seed words, one per line.", panel="GN-GloVe")
    ] = None,
    female_words: Annotated[
        Path | None, _create_option("Custom female seed words, one per line.", panel="GN-GloVe")
    ] = None,
    gender_loss: Annotated[
        str | None,
        _create_option(
            "l1 maximises the distance between the seed sets; l2 fits them to +1 and -1.", "l1", "GN-GloVe"
        ),
    ] = None,
    gender_coordinate: Annotated[
        str | None, _create_option("keep, or drop to set the last dimension to zero.", "keep", "GN-GloVe")
    ] = None,
    lambda_d: Annotated[
        float | None, _create_option("The weight of the loss that separates the seed words.", 0.8, "GN-GloVe")
    ] = None,
    lambda_e: Annotated[
        float | None,
        _create_option("The weight of the loss that neutralises the other words.", 0.8, "GN-GloVe"),
    ] = None,
    threads: Annotated[
        int | None,
        _create_option("The thread count, which does not affect the result.", "all cores", "Resources"),
    ] = None,
    memory_gb: Annotated[
        float | None, _create_option("The memory limit, above which counts spill to disk.", 4, "Resources")
    ] = None,
    checkpoint_seconds: Annotated[
        float | None, _create_option("The minimum interval between checkpoints.", 30, "Resources")
    ] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train GloVe, GN-GloVe or word2vec vectors. Repeat an interrupted command to resume it."""
    provided_options = {
        name: value for name, value in locals().items() if value is not None and name != "as_json"
    }

    # Garbage collection of numba's objects, at import and at exit, takes 0.2 s, so import with it disabled.
    gc.disable()
    from equimt.api.embeddings_training import train_embeddings

    gc.freeze()
    gc.enable()

    with open_progress_bar("Training") as progress:
        vectors = train_embeddings(**provided_options, progress=progress)
    print_result(vectors, vectors.training, as_json)


app = typer.Typer(help="Train word vectors, debias them and measure their bias.", no_args_is_help=True)
app.command()(train)

VectorFileArgument = Annotated[
    Path, typer.Argument(help="GloVe or word2vec text, or word2vec binary (.bin); optionally compressed.")
]
LanguageOption = Annotated[
    str | None,
    typer.Option(
        help="The language of the word lists: en or es. Any other requires --pairs.", show_default="en"
    ),
]
PairFileOption = Annotated[
    Path | None, typer.Option(help='Definitional pairs for the gender direction, one per line: "she he".')
]


@app.command()
def debias(
    vectors: VectorFileArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".txt, .vec or .bin; add .gz or .zst to compress.")
    ],
    method: Annotated[str, typer.Option(help=METHOD_SUMMARIES)] = "hard",
    lang: LanguageOption = None,
    pairs: PairFileOption = None,
    equalize: Annotated[Path | None, typer.Option(help="Additional pairs to equalise, one per line.")] = None,
    specific: Annotated[
        Path | None, typer.Option(help="Gender-specific words, which are not neutralised, one per line.")
    ] = None,
    neutral: Annotated[
        Path | None, typer.Option(help="Words that are always neutralised, one per line.")
    ] = None,
    keep_names: Annotated[bool, typer.Option(help="Do not neutralise first names.")] = True,
    grow: Annotated[bool, typer.Option(help="Expand the gender-specific words with an SVM.")] = True,
    strength: Annotated[
        float | None,
        typer.Option(
            help="For soft: a higher value shrinks the gender component further.", show_default="0.01"
        ),
    ] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove the gender component from the neutral words of a vector file."""
    with open_progress_bar("Debiasing") as progress:
        result = debias_vectors(
            vectors,
            output,
            method=method,
            lang=lang,
            pairs=pairs,
            equalize=equalize,
            specific=specific,
            neutral=neutral,
            keep_names=keep_names,
            grow=grow,
            strength=strength,
            encoding=encoding,
            progress=progress,
        )
    print_result(result, result.report, as_json)


@app.command()
def audit(
    vectors: VectorFileArgument,
    lang: LanguageOption = None,
    words: Annotated[
        Path | None, typer.Option(help="Neutral words, one per line; by default, occupations.")
    ] = None,
    pairs: PairFileOption = None,
    before: Annotated[Path | None, typer.Option(help="The same vectors before debiasing.")] = None,
    anchor: Annotated[
        list[str] | None, typer.Option(help="Measure this word's indirect bias with the neutral words.")
    ] = None,
    weat: Annotated[Path | None, typer.Option(help="Custom WEAT tests, as JSON.")] = None,
    strictness: Annotated[float, typer.Option(help="The exponent c of direct bias.")] = 1.0,
    download: Annotated[
        bool, typer.Option("--download", help="Download the public test sets that are not available locally.")
    ] = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the gender bias of a vector file."""
    with open_progress_bar("Auditing") as progress:
        result = audit_vectors(
            vectors,
            lang=lang,
            words=words,
            pairs=pairs,
            before=before,
            anchors=anchor or (),
            weat=weat,
            strictness=strictness,
            download=download,
            encoding=encoding,
            progress=progress,
        )
    if as_json:
        print_json(result.measures)
    else:
        print(result, result.measures["signature"], sep="\n")
    if DATASET_UNAVAILABLE in result.measures["skipped"].values():
        # only the English datasets have a URL
        download_hint = "add --download or " if result.measures["lang"] == "en" else ""
        print(f"For the public test sets, {download_hint}set EQUIMT_DATA.", file=sys.stderr)
