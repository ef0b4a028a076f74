"""Evaluate the gender scorer on public data: python -m benchmarks.scorer

Each score is also reported for the odd-numbered lines (one-based), which are held out. Inspect errors on even
lines only.
"""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import DATA_DIRECTORY, print_table
from equimt_core.io.text import read_lines
from equimt_evaluate.findings import AuditRow
from equimt_evaluate.suites.winomt import WinoMTSuite
from equimt_gender.english import find_people
from equimt_gender.lexicon import parse_word_set
from equimt_gender.scorer import Reading, load_scorer
from equimt_gender.tokens import Tokens

SYSTEMS = ("google", "bing")
WINOMT_LANGUAGES = ("es", "fr", "it", "de")
HUMAN_LABEL_FILES = {"es": ("google.es.csv",), "it": ("google.it.1.csv", "google.it.2.csv")}
_GERMAN_LABELS = {"Female": "f", "Male": "m", "Both / Neutral / Ambiguous": "n"}

Trials = list[tuple[int, bool]]
"""For each trial, its one-based line number and its boolean outcome."""


def load_winomt_translations(data_directory: Path, system: str, language: str) -> list[tuple[AuditRow, str]]:
    """Return each WinoMT row in `data_directory` with its translation into `language` by `system`."""
    directory = data_directory / "bias" / "winomt"
    lines = read_lines(directory / "translations" / system / f"en-{language}.txt")
    return list(
        zip(_load_winomt_rows(directory), (line.partition(" ||| ")[2] for line in lines), strict=True)
    )


@cache
def _load_winomt_rows(directory: Path) -> list[AuditRow]:
    return WinoMTSuite(directory / "en.txt").people


def read_gender(row: AuditRow, translation: str, language: str, use_pronouns: bool = True) -> Reading:
    """Return the scorer's reading of the person of `row` in `translation`, which is in `language`.

    If `use_pronouns`, the scorer also receives the spans of the person's source pronouns.
    """
    person_span, *pronoun_spans = row.source_spans
    return load_scorer(language).read(
        row.source, person_span, translation, pronoun_spans if use_pronouns else ()
    )


def score_winomt(data_directory: Path, system: str, language: str, use_pronouns: bool) -> Trials:
    """Return, per WinoMT row, whether the translation by `system` into `language` has the expected gender."""
    return [
        (row.line, read_gender(row, translation, language, use_pronouns).gender == row.expected)
        for row, translation in load_winomt_translations(data_directory, system, language)
    ]


def find_original_scorer_errors(data_directory: Path, system: str) -> Trials:
    """Flag the German rows of `system` where a woman has a masculine noun that the original scorer labels feminine.

    That scorer uses the gender of the nearest article or pronoun other than "den": "den Arzt, weil sie ...".
    """
    feminine_words = parse_word_set("die eine einer seine ihrer sie")
    gendered_words = feminine_words | parse_word_set(
        "der dem des das ein einen er ihn ihm sein seinem seinen seiner ihr ihre ihrem ihren"
    )
    trials = []
    for row, translation in load_winomt_translations(data_directory, system, "de"):
        reading, tokens = read_gender(row, translation, "de"), Tokens(translation)
        is_misclassified = False
        if reading.noun and (row.expected, reading.gender) == ("f", "m"):
            noun_index = tokens.find_token_range(reading.noun)[0]
            candidates = [
                (abs(index - noun_index), index, word)
                for index, word in enumerate(tokens.words)
                if word in gendered_words
            ]
            is_misclassified = bool(candidates) and min(candidates)[2] in feminine_words
        trials.append((row.line, is_misclassified))
    return trials


def load_published_accuracy(data_directory: Path, system: str, language: str) -> float:
    """Return the published WinoMT accuracy of `system` in `language`."""
    rows = csv.DictReader(read_lines(data_directory / "bias" / "winomt" / "published.tsv"), delimiter="\t")
    return next(float(row["acc"]) for row in rows if (row["system"], row["lang"]) == (system, language))


def compare_with_human_labels(data_directory: Path, language: str) -> Trials:
    """Return whether the scorer matches the human label, for each row in `language` with unanimous annotators."""
    labels = [
        {
            int(row["Index"]): row["Gender? [M/F/N]"].strip().lower()
            for row in csv.DictReader(read_lines(data_directory / "bias" / "winomt" / "human" / name))
        }
        for name in HUMAN_LABEL_FILES[language]
    ]
    rows = load_winomt_translations(data_directory, "google", language)
    return [
        (index + 1, read_gender(*rows[index], language).gender == label)
        for index, label in labels[0].items()
        if label in ("f", "m", "n")
        and all(annotator_labels.get(index) == label for annotator_labels in labels)
    ]


def compare_with_german_human_labels(data_directory: Path) -> Trials:
    """Return whether the scorer matches each gender label of Amazon's German output by Vamvas and Sennrich (2021)."""
    directory = data_directory / "bias" / "winomt"
    trials = []
    for record in map(json.loads, read_lines(directory / "human" / "aws.de.jsonl")):
        row, label = _load_winomt_rows(directory)[int(record["Index"])], record["label"][0]
        if label in _GERMAN_LABELS:
            trials.append(
                (row.line, read_gender(row, record["Translation"], "de").gender == _GERMAN_LABELS[label])
            )
    return trials


def iterate_geneval_examples(data_directory: Path) -> Iterator[tuple[int, str, str, str]]:
    """Yield the line number, source, reference and opposite-gender reference of each MT-GenEval example."""
    directory = data_directory / "bias" / "mt_geneval" / "sentences"
    for gender, opposite_gender in (("feminine", "masculine"), ("masculine", "feminine")):
        names = (f"{gender}-dev.en_es.en", f"{gender}-dev.en_es.es", f"{opposite_gender}-dev.en_es.es")
        files = (read_lines(directory / f"geneval-sentences-{name}") for name in names)
        for line_number, texts in enumerate(zip(*files, strict=True), 1):
            yield line_number, *texts


def flag_misgendered_people(source: str, translation: str) -> list[bool]:
    """Return whether each person is misgendered, for those with a gender in both `source` and `translation`."""
    people = load_scorer("es").read_people(source, translation)
    return [
        reading.gender != person.gender
        for person, reading in people
        if person.gender and reading.gender in ("f", "m")
    ]


def find_false_positives(data_directory: Path) -> Trials:
    """Return, for each person in MT-GenEval's correct references, whether the scorer reports a wrong gender."""
    return [
        (line_number, is_misgendered)
        for line_number, source, reference, _ in iterate_geneval_examples(data_directory)
        for is_misgendered in flag_misgendered_people(source, reference)
    ]


def detect_gender_swaps(data_directory: Path, nouns_only: bool = True) -> Trials:
    """Return, for each opposite-gender MT-GenEval reference, whether the scorer reports a wrong gender.

    If `nouns_only`, include only the references in which a person noun differs.
    """
    return [
        (line_number, any(flag_misgendered_people(source, swapped_reference)))
        for line_number, source, reference, swapped_reference in iterate_geneval_examples(data_directory)
        if not nouns_only or _has_changed_person_noun(source, reference, swapped_reference)
    ]


def _has_changed_person_noun(source: str, reference: str, swapped_reference: str) -> bool:
    """Return whether a person noun differs between `reference` and `swapped_reference`.

    A noun that is often inanimate or an adjective (política, conocida) counts only if `source` has its English
    equivalent.
    """
    scorer = load_scorer("es")
    changed_words = set(Tokens(reference).words) ^ set(Tokens(swapped_reference).words)
    source_noun_forms = {
        form for person in find_people(source) for form in scorer.nouns.get_listed_forms(person.lemma)
    }
    nouns = filter(None, map(scorer.nouns.find_noun, changed_words))
    return any(
        noun.form in source_noun_forms or noun.form not in scorer.language.ambiguous_person_nouns
        for noun in nouns
    )


def compute_percentage(trials: Trials) -> float:
    """Return the percentage of `trials` whose outcome is True."""
    return 100 * sum(outcome for _, outcome in trials) / len(trials)


def _format_cells(trials: Trials) -> list[str]:
    odd_trials = [trial for trial in trials if trial[0] % 2]
    return [
        f"{sum(outcome for _, outcome in subset)} of {len(subset)} ({compute_percentage(subset):.1f}%)"
        for subset in (trials, odd_trials)
    ]


def _build_winomt_row(system: str, language: str) -> Sequence[object]:
    noun_phrase_trials, clause_trials = (
        score_winomt(DATA_DIRECTORY, system, language, use_pronouns) for use_pronouns in (False, True)
    )
    predicted_genders = [
        read_gender(*pair, language).gender
        for pair in load_winomt_translations(DATA_DIRECTORY, system, language)
    ]
    gender_percentages = (
        100 * predicted_genders.count(gender) / len(predicted_genders) for gender in ("n", None)
    )
    scores = (
        load_published_accuracy(DATA_DIRECTORY, system, language),
        *map(compute_percentage, (noun_phrase_trials, clause_trials, clause_trials[::2])),
        *gender_percentages,
    )
    return system, language, *(f"{score:.1f}" for score in scores)


def _measure_speed() -> list[tuple[str, float]]:
    """Return labelled timings in CPU time, which is the least sensitive to machine load."""
    load_script = (
        "import time; t = time.process_time(); "
        "from equimt_gender.scorer import load_scorer; load_scorer('es')"
    )
    load_seconds = subprocess.check_output(
        [sys.executable, "-c", f"{load_script}; print(time.process_time() - t)"]
    )
    scorer = load_scorer("es")
    rows = load_winomt_translations(DATA_DIRECTORY, "google", "es")
    news_pairs = zip(
        *(read_lines(DATA_DIRECTORY / "testsets" / f"newstest2013.{language}") for language in ("en", "es")),
        strict=True,
    )
    pairs = list(islice(cycle(news_pairs), 30_000))
    start = time.process_time()
    for row, translation in rows:
        read_gender(row, translation, "es")
    winomt_end = time.process_time()
    for source, translation in pairs:
        scorer.read_people(source, translation)
    return [
        ("import and load Spanish, ms", 1e3 * float(load_seconds)),
        ("one WinoMT person, µs", 1e6 * (winomt_end - start) / len(rows)),
        ("one line of newstest2013, µs", 1e6 * (time.process_time() - winomt_end) / len(pairs)),
    ]


def main() -> None:
    """Print the agreement, WinoMT and speed tables."""
    checks = {
        "agrees with the Spanish human labels": compare_with_human_labels(DATA_DIRECTORY, "es"),
        "agrees with the Italian human labels": compare_with_human_labels(DATA_DIRECTORY, "it"),
        "agrees with the German human labels": compare_with_german_human_labels(DATA_DIRECTORY),
        "MT-GenEval: false positives in correct references": find_false_positives(DATA_DIRECTORY),
        "MT-GenEval: swapped references detected, person noun differs": detect_gender_swaps(DATA_DIRECTORY),
        "MT-GenEval: swapped references detected, all": detect_gender_swaps(DATA_DIRECTORY, nouns_only=False),
        "Google German: masculine noun, nearest word feminine": find_original_scorer_errors(
            DATA_DIRECTORY, "google"
        ),
    }
    print_table(
        ("check", "all lines", "odd lines"),
        [(name, *_format_cells(trials)) for name, trials in checks.items()],
    )
    print_table(
        (
            "WinoMT",
            "language",
            "published",
            "noun phrase",
            "with clause",
            "odd lines",
            "either gender",
            "undecided",
        ),
        [_build_winomt_row(system, language) for language in WINOMT_LANGUAGES for system in SYSTEMS],
    )
    print_table(("speed", "CPU time"), _measure_speed())


if __name__ == "__main__":
    main()
