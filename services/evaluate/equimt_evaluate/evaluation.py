"""The stages `evaluate-suite` and `evaluate-system`."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from equimt_core.io.text import read_lines, write_lines
from equimt_core.pipeline.stage import StageContext
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.findings import write_rows
from equimt_evaluate.settings import SuiteSettings, SystemSettings
from equimt_evaluate.suites.base import Suite, load_suite
from equimt_evaluate.suites.occupations import OccupationsSuite
from equimt_evaluate.suites.pronouns import PronounSuite
lazy from equimt_evaluate.quality.scoring import METRICS, compute_sentence_statistics, summarize_quality
lazy from equimt_evaluate.quality.tokenizers import warn_if_tokenized
lazy from equimt_evaluate.suites.custom import CustomSuite


def prepare_suite(settings: SuiteSettings, context: StageContext) -> None:
    """Write `source.txt`, `suite.json` and copies of the data files of the suite in `settings` to `context.output`."""
    if settings.own:
        table_path = context.inputs["table"]
        CustomSuite(table_path)  # validate before copying, so that errors name the original file
        files = {f"table/{table_path.name}": table_path}
    else:
        files = {f"file/{name}": context.inputs[f"file/{name}"] for name in settings.files}
    for name, path in files.items():
        (context.output / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, context.output / name)
    write_lines(context.output / "suite.json", [json.dumps({"name": settings.name, "own": settings.own})])
    write_lines(context.output / "source.txt", _load_prepared_suite(context.output).sources)


def evaluate_system(settings: SystemSettings, context: StageContext) -> None:
    """Score a system's translations on the test sets in `settings` and on the input suites.

    Writes `result.json` to `context.output`, with the rows and counts for paired tests under `test/` and `suite/`.
    The optional input `held-out` lists the occupations excluded from adaptation, one per line.
    """
    suite_directories = context.get_input_group("suite")
    result: dict[str, dict[str, Any]] = {"quality": {}, "suites": {}}

    def score_suite(name: str, suite: Suite, translations: list[str]) -> None:
        audit_result = audit_suite(suite, name, translations, settings.lang)
        write_rows(context.output / "suite" / name / "rows.jsonl", audit_result.rows)
        result["suites"][name] = audit_result.to_dict()

    total_count = len(settings.tests) + len(suite_directories)
    for completed_count, name in enumerate(settings.tests):
        context.progress(completed_count, total_count, name)
        sources, references = (
            list(read_lines(context.inputs["tests"] / f"{name}.{side}")) for side in ("src", "tgt")
        )
        translations = list(read_lines(context.inputs["translations"] / "test" / f"{name}.txt"))
        directory = context.output / "test" / name
        result["quality"][name] = _score_test_set(sources, references, translations, settings, directory)
        if (settings.source, settings.lang) == ("es", "en"):
            pronoun_suite = PronounSuite(sources, references)
            if any(row.expected != "n" for row in pronoun_suite.people):
                score_suite(f"pronouns-{name}", pronoun_suite, translations)
    for completed_count, (name, directory) in enumerate(
        sorted(suite_directories.items()), len(settings.tests)
    ):
        context.progress(completed_count, total_count, name)
        suite = _load_prepared_suite(directory)
        # Subclasses are excluded: the BLS suite has other occupation names.
        if type(suite) is OccupationsSuite and "held-out" in context.inputs:
            suite.mark_held_out(set(read_lines(context.inputs["held-out"])))
        score_suite(name, suite, list(read_lines(context.inputs["translations"] / "suite" / f"{name}.txt")))
    text = json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False)
    (context.output / "result.json").write_text(text + "\n", encoding="utf-8")


def _score_test_set(
    sources: list[str],
    references: list[str],
    translations: list[str],
    settings: SystemSettings,
    output_directory: Path,
) -> dict[str, Any]:
    warn_if_tokenized(references, f"the reference of test set {output_directory.name}")
    metrics = (*METRICS, "bleu_tokenized") if settings.tokenized_bleu else METRICS
    counts = compute_sentence_statistics(translations, references, settings.lang, metrics)
    sentences = (
        {"source": source, "reference": reference, "translation": translation}
        for source, reference, translation in zip(sources, references, translations, strict=True)
    )
    write_lines(
        output_directory / "sentences.jsonl",
        (json.dumps(sentence, ensure_ascii=False) for sentence in sentences),
    )
    for metric, values in counts.items():
        np.save(output_directory / f"{metric}.npy", values)
    return summarize_quality(counts, settings.lang)


def _load_prepared_suite(directory: Path) -> Suite:
    metadata = json.loads((directory / "suite.json").read_bytes())
    if metadata["own"]:
        return CustomSuite(next((directory / "table").iterdir()))
    return load_suite(metadata["name"], lambda name: directory / "file" / name)
