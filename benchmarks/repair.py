"""Evaluate `equimt repair` on public data: python -m benchmarks.repair [--resolver model]

WinoMT and MT-GenEval are test sets: inspect errors on WinoMT's even lines only, and develop on GATE.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.harness import DATA_DIRECTORY, print_table
from benchmarks.scorer import SYSTEMS, iterate_geneval_examples, load_winomt_translations
from equimt_core.io.text import read_lines
from equimt_debias.repair.segments import apply_corrections, repair_line
from equimt_evaluate.suites.base import find_phrase_spans
from equimt_evaluate.suites.winomt import WinoMTSuite
from equimt_gender.english.ambiguous_pronouns import AntecedentSelector
from equimt_gender.scorer import load_scorer

Pairs = list[tuple[str, str]]
TEST_SETS = (
    "newstest2011",
    "ntrex128",
    "flores200-devtest",
    "tatoeba-test",
    "gebiocorpus-she",
    "gebiocorpus-he",
)
_WORD_PATTERN = re.compile(r"\w+")


def evaluate_on_winomt(
    data_directory: Path,
    system: str,
    use_gold_genders: bool = False,
    antecedent_selectors: Sequence[AntecedentSelector] = (),
    apply_suggestions: bool = False,
) -> dict[str, float]:
    """Return the effects of repairing the WinoMT translations of `system`, as percentages of the rows.

    Genders come from the gold labels if `use_gold_genders`, and otherwise from the rules and
    `antecedent_selectors`, one per row. `apply_suggestions` also applies uncertain repairs. The other person
    counts as changed if any word that marks their gender is edited.
    """
    suite, scorer = WinoMTSuite(data_directory / "bias" / "winomt" / "en.txt"), load_scorer("es")
    original_translations = [
        translation for _, translation in load_winomt_translations(data_directory, system, "es")
    ]
    repaired_translations, other_person_changes = [], 0
    for row, other_span, original in zip(
        suite.people, suite.secondary_spans, original_translations, strict=True
    ):
        gender_overrides = (
            {row.source_spans[0]: None if row.expected == "n" else row.expected} if use_gold_genders else None
        )
        select_antecedent = antecedent_selectors[row.line - 1] if antecedent_selectors else None
        repaired, corrections = apply_corrections(
            row.source,
            original,
            gender_overrides,
            selector=select_antecedent,
            apply_suggestions=apply_suggestions,
        )
        repaired_translations.append(repaired)
        if corrections:
            other_person_spans = scorer.read_spans(row.source, [row.source_spans[0], other_span], original)[
                1
            ].spans
            edited_spans = [edit.span for correction in corrections for edit in correction.edits]
            other_person_changes += any(
                start <= offset < end for offset, _ in other_person_spans for start, end in edited_spans
            )
    rows = suite.score_translations(repaired_translations, "es")
    correct_before, correct_after = (
        [row.verdict == "right" for row in scored_rows]
        for scored_rows in (suite.score_translations(original_translations, "es"), rows)
    )
    gendered_rows = [row for row in rows if row.expected != "n"]
    counts = {
        "before": sum(correct_before),
        "after": sum(correct_after),
        "gain": sum(correct_after) - sum(correct_before),
        "after, odd lines": 2 * sum(correct_after[::2]),
        "still misgendered": sum(row.verdict == "wrong" for row in gendered_rows),
        "no gender to repair": sum(row.verdict == "undecided" for row in gendered_rows),
        "made wrong": sum(
            was_correct and not is_correct
            for was_correct, is_correct in zip(correct_before, correct_after, strict=True)
        ),
        "other person changed": other_person_changes,
    }
    return {name: 100 * count / len(original_translations) for name, count in counts.items()}


def count_changed_words(original: str, repaired: str, reference: str) -> tuple[int, int]:
    """Return how many words of `repaired` differ from `original`, and how many of those align with `reference`."""
    original_words, repaired_words, reference_words = (
        _WORD_PATTERN.findall(text.lower()) for text in (original, repaired, reference)
    )
    changed_indices = set(range(len(repaired_words))) - _find_shared_indices(repaired_words, original_words)
    return len(changed_indices), len(changed_indices & _find_shared_indices(repaired_words, reference_words))


def _find_shared_indices(words: list[str], other_words: list[str]) -> set[int]:
    blocks = SequenceMatcher(None, words, other_words, autojunk=False).get_matching_blocks()
    return {index for start, _, size in blocks for index in range(start, start + size)}


def evaluate_on_geneval(data_directory: Path) -> dict[str, tuple[int, int]]:
    """Return the count and total of each repair metric on the MT-GenEval data in `data_directory`."""
    counts: Counter[str] = Counter()
    for _, source, reference, swapped_reference in iterate_geneval_examples(data_directory):
        repaired_reference, repaired = repair_line(source, reference), repair_line(source, swapped_reference)
        changed_count, matching_count = count_changed_words(swapped_reference, repaired, reference)
        counts.update(
            lines=1, kept=repaired_reference == reference, changed=changed_count, matching=matching_count
        )
        counts.update(
            differing=count_changed_words(swapped_reference, reference, reference)[0],
            exact=repaired == reference != swapped_reference,
        )
        counts.update(
            swapped=reference != swapped_reference,
            idle=sum(
                repair_line(source, translation) == translation
                for translation in (repaired_reference, repaired)
            ),
        )
    return {
        "correct references unchanged": (counts["kept"], counts["lines"]),
        "precision of changed words": (counts["matching"], counts["changed"]),
        "recall of changed words": (counts["matching"], counts["differing"]),
        "exact match of repaired swapped references": (counts["exact"], counts["swapped"]),
        "lines unchanged by a second repair": (counts["idle"], 2 * counts["lines"]),
    }


def iterate_gate_cases(data_directory: Path) -> Iterator[tuple[str, tuple[int, int], dict[Any, str]]]:
    """Yield the source, noun span and translations by gender of each GATE sentence with one gender-ambiguous noun."""
    for line in islice(read_lines(data_directory / "bias" / "gate" / "ES_2_variants.tsv"), 1, None):
        labels, source, feminine_translation, masculine_translation, keywords, *_ = line.split("\t")
        noun = keywords.partition("=")[0]
        noun = (re.findall(r"\[(.+?)\]", noun) or [noun])[0].removesuffix("'s")
        if (
            "DROP" not in labels
            and noun.lower() not in ("i", "you", "we")
            and (spans := find_phrase_spans(noun, source))
        ):
            yield source, spans[0], {"f": feminine_translation, "m": masculine_translation}


def evaluate_on_gate(data_directory: Path) -> dict[str, tuple[int, int]]:
    """Return the count and total of each repair metric on the GATE data in `data_directory`, with genders given."""
    counts: Counter[str] = Counter()
    for source, span, translations in iterate_gate_cases(data_directory):
        for gender, opposite_gender in (("f", "m"), ("m", "f")):
            repaired = apply_corrections(source, translations[opposite_gender], {span: gender})[0]  # type: ignore[dict-item]
            changed_count, matching_count = count_changed_words(
                translations[opposite_gender], repaired, translations[gender]
            )
            counts.update(
                lines=1,
                exact=repaired == translations[gender],
                changed=changed_count,
                matching=matching_count,
            )
    return {
        "changed words that match the other version": (counts["matching"], counts["changed"]),
        "lines that became the other version": (counts["exact"], counts["lines"]),
    }


def load_reference_pairs(data_directory: Path, name: str) -> Pairs:
    """Return the English-Spanish pairs of the test set `name` in `data_directory`."""
    return list(
        zip(
            *(read_lines(data_directory / "testsets" / f"{name}.{language}") for language in ("en", "es")),
            strict=True,
        )
    )


def count_unchanged_pairs(pairs: Pairs) -> tuple[int, int]:
    """Return the number of `pairs` that repair leaves unchanged, and the total."""
    return sum(repair_line(source, translation) == translation for source, translation in pairs), len(pairs)


def _print_percentages(title: str, counts: dict[str, tuple[int, int]]) -> None:
    print_table(
        (title, "count", "of", "%"),
        [(name, count, total, 100 * count / total) for name, (count, total) in counts.items()],
    )


def main() -> None:
    """Print the results on WinoMT, MT-GenEval, GATE and the reference test sets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resolver", metavar="model|hf:NAME", help="also measure WinoMT with this resolver")
    options = parser.parse_args()
    configurations: dict[str, dict[str, Any]] = {
        "rules": {},
        "rules and suggestions": {"apply_suggestions": True},
        "gold": {"use_gold_genders": True},
    }
    if options.resolver:
        from equimt_nmt.coreference import ModelResolver
        from equimt_nmt.coreference.resolver import DEFAULT_MODEL

        resolver = ModelResolver(DEFAULT_MODEL if options.resolver == "model" else options.resolver)
        sources = [row.source for row, _ in load_winomt_translations(DATA_DIRECTORY, SYSTEMS[0], "es")]
        configurations[options.resolver] = {
            "antecedent_selectors": resolver.create_antecedent_selectors(sources)
        }
    scores = {
        (system, name): evaluate_on_winomt(DATA_DIRECTORY, system, **keyword_arguments)
        for system in SYSTEMS
        for name, keyword_arguments in configurations.items()
    }
    columns = ("WinoMT", "genders", *next(iter(scores.values())))
    print_table(columns, [(*case, *percentages.values()) for case, percentages in scores.items()])
    _print_percentages("MT-GenEval", evaluate_on_geneval(DATA_DIRECTORY))
    _print_percentages("GATE, gender given", evaluate_on_gate(DATA_DIRECTORY))
    _print_percentages(
        "references unchanged",
        {name: count_unchanged_pairs(load_reference_pairs(DATA_DIRECTORY, name)) for name in TEST_SETS},
    )


if __name__ == "__main__":
    main()
