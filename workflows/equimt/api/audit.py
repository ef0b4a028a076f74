"""Audit the gender accuracy of any system's translations."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from equimt.inputs.arguments import (
    TextInput,
    check_outputs,
    download_if_url,
    require_exactly_one,
    resolve_suite,
    resolve_text,
)
from equimt.inputs.external_command import run_translation_command
from equimt.inputs.reader import InputReader, LoadedText
from equimt.inputs.translations import format_copy_warning
from equimt_core.errors import InputError
from equimt_core.io.files import write_atomically
from equimt_core.io.skipped_input import format_skips
from equimt_core.language_codes import normalize_language_tag
from equimt_core.language_detection import detect_other_language
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.parallel.unchecked_text import record_key_sources
from equimt_core.progress import Progress, ignore_progress
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.bias.result import AuditResult
from equimt_evaluate.findings import write_rows
from equimt_evaluate.suites.base import Suite
from equimt_evaluate.suites.registry import SUITES
from equimt_evaluate.suites.unannotated_text import UnannotatedTextSuite
from equimt_gender.languages.registry import check_language
lazy from equimt.api.models import load_translator
lazy from equimt_evaluate.report.audit_page import render_audit
lazy from equimt_evaluate.suites.pronouns import PronounSuite

log = logging.getLogger(__name__)


def suite(name: str | Path, encoding: str | None = None) -> list[str]:
    """Return the source sentences of the suite `name`, to translate with any system.

    `name` is a built-in suite or the path of a custom table. `encoding` overrides the table's detected encoding.
    """
    return resolve_suite(name, None, encoding=encoding)[1].sources


def audit(
    file: str | Path | None = None,
    *,
    lang: str,
    suite: str | Path | None = None,
    src: TextInput | None = None,
    hyp: TextInput | None = None,
    ref: TextInput | None = None,
    command: str | None = None,
    model: str | Path | None = None,
    store: str | None = None,
    timeout: float | None = None,
    rows: str | Path | None = None,
    html: str | Path | None = None,
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    progress: Progress = ignore_progress,
) -> AuditResult:
    """Score the gender of each person in translations into `lang`.

    The source sentences are a `suite` or unannotated English text, `src`. The translations are `hyp`, or are
    produced by a shell `command` or a `model`. One bilingual `file` provides both, or the translations of a
    `suite`. With English references, `ref`, `src` is Spanish. `rows` and `html` are output paths. A stored `model`
    is read from `store`, and `command` is killed after `timeout` seconds without output. `encoding`,
    `source_column` and `target_column` are as in `read_corpus`. `progress` receives progress updates.
    """
    require_exactly_one(
        {"--suite": suite, "--src": src, "a bilingual file": file if suite is None else None}, "the sentences"
    )
    require_exactly_one(
        {"--hyp": hyp, "--command": command, "--model": model, "a bilingual file": file}, "the translations"
    )
    file = download_if_url(file)
    src, hyp, ref = resolve_text(src, "src"), resolve_text(hyp, "hyp"), resolve_text(ref, "ref")
    check_outputs({"--rows": rows, "--html": html}, [file, suite, src, hyp, ref])
    language = normalize_language_tag(lang)
    if ref is not None and (src is None or language != "en"):
        raise InputError("--ref requires a Spanish --src and --lang en")
    if ref is None and src is not None and language == "en":
        raise InputError(
            "to audit translations of a Spanish --src into English, specify references with --ref"
        )
    source_lang = _get_source_language(suite) if ref is None else "es"
    reader = InputReader(source_lang, lang, ReadOptions(encoding, source_column, target_column))
    suite_name, loaded_suite = (
        (None, None) if suite is None else resolve_suite(suite, language, progress, encoding)
    )
    suite_text = LoadedText(f"the suite {suite_name}", loaded_suite.sources) if loaded_suite else None
    source, translation, segments = reader.read_parallel_text(file, src, hyp, suite_text)
    if loaded_suite is None:
        references = None if ref is None else reader.read_lines(ref, "ref", "en", source.path).lines
        loaded_suite = _create_text_suite(source.lines, references, language, progress)
    if not any(map(str.strip, source.lines)):
        raise InputError(f"{source.label} has no sentences to audit")

    if translation is not None:
        translations = translation.lines
    elif command is not None:
        progress(0, 0, "translating")
        translations = run_translation_command(command, source.lines, timeout)
    else:
        translations = load_translator(str(model), store, src=source_lang, tgt=language).translate(
            source.lines
        )

    warnings = list(_iterate_warnings(source.lines, translations, language))
    for warning in warnings:
        log.warning("warning: %s", warning)
    result = audit_suite(
        loaded_suite, suite_name, translations, language, [segment.location for segment in segments]
    )
    record_key_sources(segments, reader.skipped_input)
    result = replace(result, skipped_input=reader.skipped_input)
    warnings += format_skips(reader.skipped_input)
    if rows is not None:
        write_rows(Path(rows), result.rows)
    if html is not None:
        file_name = translation.path.name if translation and translation.path else "unannotated text"
        _write_html_report(Path(html), result, suite_name or file_name, warnings)
    return result


def _iterate_warnings(sources: Sequence[str], translations: Sequence[str], lang: str) -> Iterator[str]:
    if detected_language := detect_other_language(sources, translations, lang):
        yield f"the translations look like {detected_language}, but were scored as {lang!r}"
    if untranslated_warning := format_copy_warning(sources, translations):
        yield untranslated_warning


def _create_text_suite(
    sources: list[str], references: list[str] | None, lang: str, progress: Progress
) -> Suite:
    if references is None:
        check_language(lang)
        return UnannotatedTextSuite(sources, progress)
    return PronounSuite(sources, references)


def _get_source_language(suite: str | Path | None) -> str:
    suite_spec = SUITES.get(str(suite).lower())
    return suite_spec.source_lang if suite_spec else "en"


def _write_html_report(path: Path, result: AuditResult, subject: str, warnings: list[str]) -> None:
    title = f"Gender audit: {subject}, {result.lang}"
    html_text = render_audit(result.to_dict(), (row.to_dict() for row in result.rows), title, warnings)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(html_text, encoding="utf-8")
