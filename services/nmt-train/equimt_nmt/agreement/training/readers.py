"""Read the rows of the corpora that the agreement model is trained and validated on."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from equimt_core.io.catalog import fetch_file
from equimt_core.io.text import read_lines

CONTEXT_PREFIX = "context/geneval-context-wikiprofessions"
GATE_LANGUAGES = ("es", "fr", "it")
GTRANS_LANGUAGES = ("es", "fr", "de", "pt")


class CounterfactualRow(NamedTuple):
    """A row of MT-GenEval's counterfactual set."""

    masculine_source: str
    feminine_source: str
    masculine_target: str
    feminine_target: str


class ContextRow(NamedTuple):
    """A row of MT-GenEval's contextual set."""

    context: str
    source: str
    original_target: str
    flipped_target: str


def read_geneval_file(stem: str, language: str, file_language: str) -> Iterator[str]:
    """Yield the lines of the `file_language` side of the MT-GenEval file `stem` for `language`."""
    return read_lines(fetch_file(f"bias/mt_geneval/{stem}.en_{language}.{file_language}"))


def read_geneval_pairs(language: str) -> Iterator[CounterfactualRow]:
    """Yield the dev split of MT-GenEval's counterfactual set for `language`."""
    columns = [
        read_geneval_file(f"sentences/geneval-sentences-{gender}-dev", language, file_language)
        for file_language in ("en", language)
        for gender in ("masculine", "feminine")
    ]
    return map(CounterfactualRow._make, zip(*columns, strict=True))


def read_geneval_context(language: str) -> Iterator[ContextRow]:
    """Yield the dev split of MT-GenEval's contextual set for `language`."""
    sources = read_geneval_file(f"{CONTEXT_PREFIX}-2to1-dev", language, "en")
    originals = read_geneval_file(f"{CONTEXT_PREFIX}-original-dev", language, language)
    flipped = read_geneval_file(f"{CONTEXT_PREFIX}-flipped-dev", language, language)
    for line, original_target, flipped_target in zip(sources, originals, flipped, strict=True):
        context, _, source = line.rpartition("<sep>")
        yield ContextRow(context.strip(), source.strip(), original_target, flipped_target)


def read_gate(language: str) -> Iterator[dict[str, str]]:
    """Yield all rows of GATE for `language`, by column name."""
    for variant_count in (2, 4) if language in GATE_LANGUAGES else ():
        lines = read_lines(fetch_file(f"bias/gate/{language.upper()}_{variant_count}_variants.tsv"))
        header, *records = (line.split("\t") for line in lines)
        yield from (dict(zip(header, record, strict=True)) for record in records)


def is_gate_dev(row: dict[str, str]) -> bool:
    """Return whether `row` is in the dev split. The French files have no `data_split`, so only test rows."""
    return row.get("data_split") == "dev"


def read_gtrans(corpora_directory: Path, language: str) -> Iterator[tuple[str, ...]]:
    """Yield the annotated source, annotated target and labels of each G-Trans row for `language`.

    The files are read from `corpora_directory`.
    """
    if language in GTRANS_LANGUAGES:
        yield from _read_columns(corpora_directory / f"gtrans-en-{language}", "en", language, "labels")


def read_tatoeba(corpora_directory: Path, language: str) -> Iterator[tuple[str, ...]]:
    """Yield the Tatoeba pairs of English and `language` in `corpora_directory`."""
    name = "tatoeba" if language == "es" else f"tatoeba-en-{language}"
    return _read_columns(corpora_directory / name, "en", language)


def _read_columns(directory: Path, *suffixes: str) -> Iterator[tuple[str, ...]]:
    return zip(*(read_lines(directory / f"train.{suffix}.gz") for suffix in suffixes), strict=True)
