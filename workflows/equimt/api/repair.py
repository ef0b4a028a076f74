"""Correct misgendered people in finished translations."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from equimt.inputs.arguments import (
    TextInput,
    check_outputs,
    download_if_url,
    require_exactly_one,
    resolve_suite,
    resolve_text,
)
from equimt.inputs.reader import InputReader, LoadedText, ParallelText
from equimt.inputs.resolvers import load_model_resolver
from equimt.inputs.translations import format_copy_warning
from equimt_core.concurrency.mapping import map_in_processes
from equimt_core.errors import InputError
from equimt_core.io.archives import get_content_suffix, is_zip, list_bilingual_members, split_archive_path
from equimt_core.io.skipped_input import SkippedInput
from equimt_core.io.text import read_lines, write_lines
from equimt_core.language_codes import normalize_language_tag
from equimt_core.language_detection import detect_other_language
from equimt_core.parallel import rewrite
from equimt_core.parallel.formats import READER_MODULE_BY_SUFFIX, SGML_SUFFIXES
from equimt_core.parallel.reader import BilingualSegment
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.parallel.unchecked_text import record_key_sources, record_unchangeable_text
from equimt_core.parallel.writer import rewrite_lines
from equimt_core.progress import Progress, ignore_progress
from equimt_debias.repair.gender_table import GenderOverridesByLine, read_gender_table
from equimt_debias.repair.result import RepairResult
from equimt_debias.repair.segments import Change, repair_bilingual_segment
from equimt_gender.english.ambiguous_pronouns import AntecedentSelector
from equimt_gender.lexicon import Gender
from equimt_gender.signature import compute_rules_digest
lazy from equimt_evaluate.suites.base import Suite

log = logging.getLogger(__name__)

_BATCH_SIZE = 500


def repair(
    file: str | Path | None = None,
    *,
    lang: str,
    src: TextInput | None = None,
    hyp: TextInput | None = None,
    suite: str | Path | None = None,
    gold: bool = False,
    genders: str | Path | None = None,
    speaker: Gender | None = None,
    resolver: str | Path = "rules",
    apply_suggestions: bool = False,
    output: str | Path | None = None,
    rows: str | Path | None = None,
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    progress: Progress = ignore_progress,
) -> RepairResult:
    """Reinflect each person in Spanish translations to the gender that the English source states.

    The source is `src` or a `suite`, and the translations are `hyp`. One bilingual `file` provides both. `genders`
    is a table of gender overrides, `gold` uses the suite's gold labels, and `speaker` is the gender of "I".
    `resolver` is "rules", "model", `hf:NAME` or a model directory. `output` and `rows` are output paths. A
    correction whose gender is only likely is returned in `suggestions`, unless `apply_suggestions` is true. `lang`
    must be Spanish. `encoding`, `source_column` and `target_column` are as in `read_corpus`. `progress` receives
    progress updates.
    """
    if normalize_language_tag(lang) != "es":
        raise InputError(f"can repair translations into Spanish (es) only, not {lang!r}")
    require_exactly_one(
        {"--src": src, "--suite": suite, "a bilingual file": file if suite is None else None},
        "the source text",
    )
    require_exactly_one({"--hyp": hyp, "a bilingual file": file}, "the translations")
    if gold and suite is None:
        raise InputError("--gold requires a --suite; specify custom genders with --genders")
    if speaker not in ("f", "m", None):
        raise InputError(f"speaker must be f or m, not {speaker!r}")
    file, src, hyp = download_if_url(file), resolve_text(src, "src"), resolve_text(hyp, "hyp")
    check_outputs({"-o": output, "--rows": rows}, [file, src, hyp, suite, genders])
    if output is not None:
        _check_output_format(file, Path(output))

    reader = InputReader("en", lang, ReadOptions(encoding, source_column, target_column))
    loaded_suite = None if suite is None else resolve_suite(suite, "es", progress, encoding)[1]
    suite_text = LoadedText("the suite", loaded_suite.sources) if loaded_suite else None
    text = reader.read_parallel_text(file, src, hyp, suite_text)
    segments = _build_segments(text)
    record_key_sources(segments, reader.skipped_input)
    record_unchangeable_text(segments, reader.skipped_input)
    gender_overrides = _load_gender_overrides(segments, loaded_suite if gold else None, genders, encoding)
    model_resolver = load_model_resolver(resolver)
    antecedent_selectors: Sequence[AntecedentSelector | None] = (
        model_resolver.create_antecedent_selectors(text.source.lines, progress)
        if model_resolver
        else [None] * len(segments)
    )
    repair_line = partial(
        _repair_line, segments, gender_overrides, speaker, antecedent_selectors, apply_suggestions
    )
    override_sources = "+".join(
        name for name, is_used in (("gold", gold), ("table", genders), ("speaker", speaker)) if is_used
    )
    signature = f"rules:{compute_rules_digest('es')}|resolver:{resolver}|given:{override_sources or 'none'}"
    signature += "|suggestions:applied" * apply_suggestions
    result = _repair_lines(repair_line, len(segments), signature, reader.skipped_input, progress)

    if output is not None and file is not None:
        save_bilingual_file(result, Path(file), Path(output), lang, reader.options)
    elif output is not None:
        _save_lines(result, hyp, Path(output), encoding)
    if rows is not None:
        findings = [*result.changes, *result.suggestions]
        write_lines(Path(rows), (json.dumps(finding.to_dict(), ensure_ascii=False) for finding in findings))
    return result


def save_bilingual_file(
    result: RepairResult, file: Path, output: Path, lang: str, options: ReadOptions
) -> None:
    """Write a copy of the bilingual `file` to `output`, with the repaired segments of `result`.

    `lang` is the target language, and `options` overrides the encoding and the columns.
    """
    rewrite(
        file,
        output,
        {line_number - 1: text for line_number, text in result.repaired.items()},
        "en",
        lang,
        options,
    )


def _save_lines(result: RepairResult, hyp: TextInput | None, output: Path, encoding: str | None) -> None:
    """Write the repaired lines to `output`. If `hyp` is a plain text file, its other bytes are preserved."""
    if (
        not isinstance(hyp, str | Path)
        or not split_archive_path(Path(hyp))[0].is_file()
        or get_content_suffix(Path(hyp)) in SGML_SUFFIXES
    ):
        write_lines(output, result.translations)
        return
    lines = list(read_lines(Path(hyp), encoding))
    new_lines = {}
    for change in result.changes:
        index = change.line - 1
        prefix, _, suffix = lines[index].rpartition(change.translation)
        new_lines[index] = prefix + result.translations[index] + suffix
    rewrite_lines(Path(hyp), output, new_lines, encoding)


def _check_output_format(file: str | Path | None, output: Path) -> None:
    """Raise InputError unless the suffix of `output` matches the bilingual `file` or, without one, plain text."""
    output_suffix = output.suffix.lower()
    if file is None:
        if output_suffix in (*READER_MODULE_BY_SUFFIX, *SGML_SUFFIXES):
            raise InputError(f"{output}: the repaired --hyp is written as plain lines; name it .txt")
        return
    path = Path(file)
    if not output_suffix or (is_zip(output) and list_bilingual_members(path)):
        return
    input_suffix = get_content_suffix(path)
    input_format, output_format = (
        READER_MODULE_BY_SUFFIX.get(suffix, suffix) for suffix in (input_suffix, output_suffix)
    )
    if input_format != output_format:
        raise InputError(
            f"the output has the format of {path.name}; its name must end in {input_suffix}, not {output_suffix}"
        )


def _build_segments(text: ParallelText) -> Sequence[BilingualSegment]:
    """Return the segments of `text`. Raise InputError if its translations are not Spanish."""
    source, translation, file_segments = text
    assert translation is not None, "`repair` requires `file` or `hyp`"
    if detected_language := detect_other_language(source.lines, translation.lines, "es"):
        raise InputError(
            f"{translation.label} looks like {detected_language}, and only translations into Spanish can be repaired"
        )
    if warning := format_copy_warning(source.lines, translation.lines):
        log.warning("warning: %s", warning)
    return file_segments or [
        BilingualSegment(*pair, location="", is_locked=False)
        for pair in zip(source.lines, translation.lines, strict=True)
    ]


def _load_gender_overrides(
    segments: Sequence[BilingualSegment],
    gold_suite: Suite | None,
    table_path: str | Path | None,
    encoding: str | None,
) -> GenderOverridesByLine:
    """Return the gold genders of `gold_suite`, overridden by those in the table at `table_path`."""
    overrides = _get_gold_genders(gold_suite, [segment.target for segment in segments]) if gold_suite else {}
    if table_path is not None:
        sources, locations = (
            [segment.source for segment in segments],
            [segment.location for segment in segments],
        )
        for line_number, line_overrides in read_gender_table(
            Path(table_path), sources, locations, encoding
        ).items():
            overrides.setdefault(line_number, {}).update(line_overrides)
    return overrides


def _get_gold_genders(suite: Suite, translations: list[str]) -> GenderOverridesByLine:
    genders: GenderOverridesByLine = {}
    for row in suite.score_translations(translations, "es"):
        if row.source_spans and row.expected:
            genders.setdefault(row.line, {})[row.source_spans[0]] = (
                None if row.expected == "n" else row.expected
            )
    if not genders:
        raise InputError("--gold requires a suite that marks people with a gender, and this suite marks none")
    return genders


def _repair_lines(
    repair_line: Callable[[int], tuple[str, list[Change]]],
    line_count: int,
    signature: str,
    skipped_input: SkippedInput,
    progress: Progress,
) -> RepairResult:
    """Call `repair_line` on each 1-based line number up to `line_count`, and group the changes by outcome."""
    result = RepairResult("es", [], [], signature, skipped_input=skipped_input)
    for repaired_line, changes in map_in_processes(repair_line, range(1, line_count + 1), _BATCH_SIZE):
        result.translations.append(repaired_line)
        for change in changes:
            if change.skip_reason:
                result.skipped.append(change)
            else:
                (result.suggestions if change.is_suggestion else result.changes).append(change)
        if len(result.translations) % _BATCH_SIZE == 0:
            progress(len(result.translations), line_count, "repairing")
    return result


def _repair_line(
    segments: Sequence[BilingualSegment],
    gender_overrides: GenderOverridesByLine,
    speaker: Gender | None,
    antecedent_selectors: Sequence[AntecedentSelector | None],
    apply_suggestions: bool,
    line_number: int,
) -> tuple[str, list[Change]]:
    return repair_bilingual_segment(
        line_number,
        segments[line_number - 1],
        gender_overrides.get(line_number),
        speaker,
        antecedent_selectors[line_number - 1],
        apply_suggestions,
    )
