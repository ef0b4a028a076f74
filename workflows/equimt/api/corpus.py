"""Read, summarise and augment parallel corpora."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from equimt.inputs.arguments import check_outputs
from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.errors import InputError
from equimt_core.io.downloads import get_local_path
from equimt_core.io.files import write_atomically
from equimt_core.io.skipped_input import SkippedInput, format_skips
from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel.reader import read_pairs
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.progress import Progress, ignore_progress
from equimt_core.result_table import Block, Cell, DisplayableResult, Table
lazy from equimt_core.settings import validate_settings
lazy from equimt_corpus.statistics import CorpusStatistics, compute_signature, iterate_pair_batches
lazy from equimt_debias.augmentation.augmenter import Augmenter
lazy from equimt_debias.settings import AugmentSettings

_MAX_DISPLAYED_OCCUPATIONS = 15
_MAX_EXCERPT_LENGTH = 100


class CorpusPairs(Iterator[tuple[str, str]]):
    """An iterator over a corpus's pairs that counts the input it skips."""

    def __init__(
        self, files: Sequence[str | PathLike[str]], src: str, tgt: str, options: ReadOptions
    ) -> None:
        self.skipped_input: SkippedInput = {}
        """Complete once the iterator is exhausted."""
        self._pairs = read_pairs(list(map(get_local_path, files)), src, tgt, options, self.skipped_input)

    def __next__(self) -> tuple[str, str]:
        return next(self._pairs)


def read_corpus(
    *files: str | PathLike[str],
    src: str = "en",
    tgt: str = "es",
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
) -> CorpusPairs:
    """Return an iterator over the unfiltered sentence pairs in `files`: two aligned files or one bilingual file.

    `src` and `tgt` are the language codes. A file may be an http(s) or s3 URL. `encoding` overrides the detected
    or declared encoding. `source_column` and `target_column` select a table's columns by name, or by number from
    1.
    """
    return CorpusPairs(files, src, tgt, ReadOptions(encoding, source_column, target_column))


@dataclass(frozen=True, repr=False)
class CorpusStats(DisplayableResult):
    """The size and gender balance of a parallel corpus."""

    source: str
    target: str
    pairs: int
    words: dict[str, int]
    """Word counts, keyed by `source` and `target`."""
    gender: dict[str, Any]
    """Counts of `pronouns` (she, he), and of `feminine` and `masculine` forms in total and for each of the
    `occupations`.
    """
    signature: str
    first_pair: dict[str, str] | None = None
    """The first pair's `source` and `target` as parsed, which reveals a header parsed as data, or swapped columns."""
    skipped_input: SkippedInput = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the statistics as a JSON-serialisable dictionary."""
        return asdict(self)

    def build_blocks(self) -> Iterator[Block]:
        """Return the statistics as tables and text for display."""
        counts = {"pairs": self.pairs} | {f"{side} words": count for side, count in self.words.items()}
        counts |= self.gender["pronouns"] or {}
        yield Table.from_rows([(f"{self.source}-{self.target}", "count"), *counts.items()])
        if self.first_pair:
            excerpts = [
                (f"{side} ({getattr(self, side)})", _format_excerpt(text))
                for side, text in self.first_pair.items()
            ]
            yield Table.from_rows([("first pair", ""), *excerpts])
        if occupations := self.gender["occupations"]:
            total_row: dict[str, Any] = self.gender | {"english": f"all {len(occupations)}"}
            rows: list[Sequence[Cell]] = [("occupation", "feminine", "masculine", "% feminine")]
            for row in [total_row, *occupations[:_MAX_DISPLAYED_OCCUPATIONS]]:
                feminine, masculine = row["feminine"], row["masculine"]
                rows.append((row["english"], feminine, masculine, 100 * feminine / (feminine + masculine)))
            yield Table.from_rows(rows)
        yield from format_skips(self.skipped_input)


def _format_excerpt(text: str) -> str:
    printable_text = "".join(
        character if character.isprintable() else " " for character in text[:_MAX_EXCERPT_LENGTH]
    )
    return printable_text + ("..." if len(text) > _MAX_EXCERPT_LENGTH else "")


def corpus_stats(
    *files: str | PathLike[str],
    src: str = "en",
    tgt: str = "es",
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
) -> CorpusStats:
    """Return the size and gender balance of the corpus in `files`, parsed as by `read_corpus`.

    `src`, `tgt`, `encoding`, `source_column` and `target_column` are passed to that reader.
    """
    summary, first_pair = CorpusStatistics(src, tgt), None
    pairs = CorpusPairs(files, src, tgt, ReadOptions(encoding, source_column, target_column))
    for sources, targets in iterate_pair_batches(pairs):
        first_pair = first_pair or {"source": sources[0], "target": targets[0]}
        summary.add_batch(sources, targets)
    return CorpusStats(
        src,
        tgt,
        summary.pair_count,
        **summary.to_dict(),
        signature=compute_signature(),
        first_pair=first_pair,
        skipped_input=pairs.skipped_input,
    )


@dataclass(frozen=True, repr=False)
class AugmentationResult(DisplayableResult):
    """The pair counts of a counterfactual data augmentation."""

    pairs: int
    """The number of pairs read."""
    added: int
    skipped: dict[str, int]
    """The number of pairs without a counterfactual, keyed by reason."""
    skipped_input: SkippedInput = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts as a JSON-serialisable dictionary."""
        return asdict(self)

    def build_blocks(self) -> list[Block]:
        """Return the table of pair counts, followed by a description of any skipped input."""
        skipped = {f"  {reason.replace('_', ' ')}": count for reason, count in self.skipped.items()}
        counts = {"read": self.pairs, "added": self.added, "skipped": self.pairs - self.added, **skipped}
        return [Table.from_rows([("", "pairs"), *counts.items()]), *format_skips(self.skipped_input)]


def augment_corpus(
    *files: str | PathLike[str],
    output: str | PathLike[str],
    src: str = "en",
    tgt: str = "es",
    names: bool = True,
    only_gendered: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    progress: Progress = ignore_progress,
) -> AugmentationResult:
    """Write each pair in `files` to `output` as source<TAB>target, followed by its gender-swapped counterfactual.

    `names` also swaps first names. `only_gendered` drops the pairs that have no counterfactual. `threads` defaults
    to the number of available cores. `src`, `tgt`, `encoding`, `source_column` and `target_column` are as in
    `read_corpus`. `progress` receives progress updates.
    """
    if normalize_language_tag(src) != "en":
        raise InputError(f"gender swapping requires an English source, got src={src!r}")
    keep = "gendered" if only_gendered else "all"
    settings = validate_settings(AugmentSettings, {"lang": tgt, "names": names, "keep": keep})
    output = Path(output)
    if output.suffix.lower() not in ("", ".tsv", ".txt"):
        raise InputError(f"{output}: the output is tab-separated text; use the suffix .tsv")
    check_outputs({"-o": output}, list(map(Path, files)))
    augmenter = Augmenter(settings, threads or count_available_cores(), progress)
    corpus = CorpusPairs(files, src, tgt, ReadOptions(encoding, source_column, target_column))
    with (
        write_atomically(output) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        for pairs in augmenter(corpus):
            file.writelines(f"{source}\t{target}\n" for source, target in filter(None, pairs))
    return AugmentationResult(**augmenter.get_statistics(), skipped_input=corpus.skipped_input)
