"""Read the sources and translations that `audit`, `repair` and `score` take, and check their alignment."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from equimt.inputs.arguments import TextInput, load_lines
from equimt.inputs.lines import iterate_lines
from equimt.inputs.translations import check_line_count, check_sources, parse_translation_lines
from equimt_core.io.archives import get_content_suffix
from equimt_core.io.downloads import get_local_path
from equimt_core.io.skipped_input import SkippedInput, merge_skips
from equimt_core.parallel.reader import BilingualSegment, is_bilingual, read_bilingual_segments, read_pairs
from equimt_core.parallel.translation_unit import ReadOptions


class LoadedText(NamedTuple):
    """The lines of one input."""

    label: str
    """The name of the input in error messages: its path, or a description."""
    lines: list[str]
    path: Path | None = None
    sources: Sequence[str] = ()
    """The source side, if `lines` is the target side of a bilingual file."""


class ParallelText(NamedTuple):
    """Source sentences with their translations."""

    source: LoadedText
    translation: LoadedText | None
    """None if the caller must still translate `source`."""
    file_segments: Sequence[BilingualSegment] = ()
    """The segments, with their locations, if the translations were read from a bilingual file."""


@dataclass
class InputReader:
    """Reads the inputs of one command, and accumulates the counts of skipped input."""

    source_lang: str
    target_lang: str
    options: ReadOptions
    skipped_input: SkippedInput = field(default_factory=dict)

    def read_parallel_text(
        self,
        file: str | Path | None,
        src: TextInput | None,
        hyp: TextInput | None,
        suite_text: LoadedText | None = None,
    ) -> ParallelText:
        """Read the sources from `suite_text`, `src` or `file`, and their translations from `file` or `hyp`.

        The arguments must already be resolved by `download_if_url` or `resolve_text`.
        """
        if file is not None:
            return self._read_bilingual_file(Path(file), suite_text)
        source = suite_text or self.read_lines(src or [], "the source", self.source_lang)
        if hyp is None:
            return ParallelText(source, None)
        translation = self.read_lines(hyp, "the translation", self.target_lang, source.path)
        lines = parse_translation_lines(translation.lines, translation.label, source.lines, source.label)
        return ParallelText(source, translation._replace(lines=lines))

    def read_lines(
        self, text: TextInput, default_label: str, language: str, companion_file: Path | None = None
    ) -> LoadedText:
        """Read the monolingual `text` in `language`. `default_label` is its label if it is not a path.

        `companion_file` is the file that `text` is aligned with.
        """
        lines = load_lines(text, language, companion_file, self.options.encoding)
        return (
            LoadedText(str(text), lines, Path(text))
            if isinstance(text, str | Path)
            else LoadedText(default_label, lines)
        )

    def read_target_side(
        self,
        text: str | os.PathLike[str] | Iterable[str],
        parameter: str,
        reference: LoadedText | None = None,
    ) -> LoadedText:
        """Read `text`: lines, or the path or URL of a monolingual or bilingual file.

        `parameter` is its label if it is not a path. Raise InputError unless it is aligned with `reference`.
        """
        if not isinstance(text, str | os.PathLike):
            target = LoadedText(parameter, list(iterate_lines(text, parameter)))
        else:
            target = self._read_target_file(get_local_path(text), reference.path if reference else None)
        if reference:
            check_line_count(target.lines, target.label, reference.lines, reference.label)
            if target.sources and reference.sources:
                check_sources(target.sources, target.label, reference.sources, reference.label)
        return target

    def _read_target_file(self, path: Path, companion_file: Path | None) -> LoadedText:
        languages = self.source_lang, self.target_lang
        if get_content_suffix(path) != ".csv" and not is_bilingual(path, *languages, self.options):
            return self.read_lines(path, str(path), self.target_lang, companion_file)
        file_skips: SkippedInput = {}
        sources, targets = zip(*read_pairs([path], *languages, self.options, file_skips), strict=True)
        merge_skips(self.skipped_input, file_skips, path.name)
        return LoadedText(str(path), list(targets), path, sources)

    def _read_bilingual_file(self, path: Path, suite_text: LoadedText | None) -> ParallelText:
        segments = list(
            read_bilingual_segments(
                path, self.source_lang, self.target_lang, self.options, self.skipped_input
            )
        )
        source = LoadedText(str(path), [segment.source for segment in segments], path)
        if suite_text:
            check_sources(source.lines, source.label, suite_text.lines, suite_text.label)
            # The suite's character spans are offsets into its own source text.
            source = suite_text
            segments = [
                segment._replace(source=line) for segment, line in zip(segments, source.lines, strict=True)
            ]
        return ParallelText(
            source, LoadedText(str(path), [segment.target for segment in segments], path), segments
        )
