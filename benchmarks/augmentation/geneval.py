"""Compare counterfactuals with MT-GenEval's pairs in both genders. It is a test set, so only totals are reported."""

import re
from collections import Counter
from pathlib import Path

from equimt_core.io.text import read_lines
from equimt_debias.augmentation.counterfactual import generate_counterfactual
from equimt_debias.settings import AugmentSettings


def _count_words(line: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", line.lower()))


def evaluate_on_geneval(data_directory: Path) -> dict[str, float]:
    """Return the coverage and accuracy of the counterfactuals of the MT-GenEval pairs in `data_directory`.

    The Spanish is compared only where the generated English equals the reference English, so that both describe
    the same people.
    """
    directory = data_directory / "bias/mt_geneval/sentences"
    feminine_pairs, masculine_pairs = (
        list(
            zip(
                *(
                    read_lines(directory / f"geneval-sentences-{gender}-dev.en_es.{language}")
                    for language in ("en", "es")
                ),
                strict=True,
            )
        )
        for gender in ("feminine", "masculine")
    )
    counts: Counter[str] = Counter()
    for pair, reference_pair in zip(
        feminine_pairs + masculine_pairs, masculine_pairs + feminine_pairs, strict=True
    ):
        generated_pair = generate_counterfactual(*pair, AugmentSettings())
        if isinstance(generated_pair, str):
            continue
        counts["added"] += 1
        if _count_words(generated_pair[0]) == _count_words(reference_pair[0]):
            original_words, generated_words, reference_words = (
                _count_words(pair[1]),
                _count_words(generated_pair[1]),
                _count_words(reference_pair[1]),
            )
            counts["compared"] += 1
            counts["same"] += generated_words == reference_words
            counts["copy"] += original_words == reference_words
            counts["changed"] += (generated_words - original_words).total()
            counts["needed"] += (reference_words - original_words).total()
            counts["matched"] += (
                (generated_words - original_words) & (reference_words - original_words)
            ).total()
    return {
        "pairs": 2 * len(feminine_pairs),
        "with a counterfactual": counts["added"],
        "with the reference's English": counts["compared"],
        "Spanish equal to the reference, %": 100 * counts["same"] / counts["compared"],
        "exact match of an unchanged copy, %": 100 * counts["copy"] / counts["compared"],
        "precision of changed words, %": 100 * counts["matched"] / counts["changed"],
        "recall of changed words, %": 100 * counts["matched"] / counts["needed"],
    }
