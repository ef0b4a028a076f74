"""Options that several commands share."""

from typing import Annotated

import typer

EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of the input text files, such as mac-roman or cp1250.",
        show_default="UTF-8, UTF-16 or Windows-1252",
    ),
]
SourceColumnOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|NUMBER", help="A table's source column, if its header is ambiguous."),
]
TargetColumnOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|NUMBER", help="A table's target column, if its header is ambiguous."),
]

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
StoreOption = Annotated[
    str | None,
    typer.Option(metavar="DIR|s3://BUCKET/PREFIX", help="The store; by default EQUIMT_STORE, or ./.equimt."),
]

FilesArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE [FILE]",
        help="Two aligned files (text or WMT SGML), or one TSV, CSV, xlsx, JSON Lines, Parquet, TMX, XLIFF "
        "or PO file. A path, or an http(s) or s3 URL.",
    ),
]
SourceLanguageOption = Annotated[str, typer.Option("--src", help="The source language code.")]
TargetLanguageOption = Annotated[str, typer.Option("--tgt", help="The target language code.")]

PRESET_NAMES = "demo, tatoeba, mitigate, paper, smoke"
StudyArgument = Annotated[
    str,
    typer.Argument(metavar="STUDY", help=f"A study file, or a preset: {PRESET_NAMES}."),
]
OnlyOption = Annotated[
    list[str] | None, typer.Option(metavar="VARIANT", help="Select only this variant; repeatable.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a setting with a dotted key and a YAML value: training.steps=500. Repeatable. "
        "Paths are relative to the working directory.",
    ),
]
CoresOption = Annotated[int | None, typer.Option(min=1, help="Use at most this many cores; by default, all.")]
