"""Count partial repairs on MT-GenEval's Spanish dev set: python -m benchmarks.partial_repairs [--command PATH]

Each source is repaired with the other gender's reference as its translation. A line is partially repaired if the
repair changes it and keeps a gendered word that the correct reference replaces. Gendered words are those that
MT-GenEval's authors tagged, so the count is independent of equimt's rules.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from benchmarks.harness import DATA_DIRECTORY, EQUIMT_COMMAND, measure_command, print_table
from benchmarks.scorer import iterate_geneval_examples
from equimt_core.io.text import read_lines, write_lines

Outcome = Literal["complete", "partial", "unchanged"]
_WORD_PATTERN = re.compile(r"\w+")
_GENDER_TAG_PATTERN = re.compile(r"<([FM])>(.*?)</\1>")


class Example(NamedTuple):
    """An MT-GenEval source with its correct and its opposite-gender reference."""

    line: int
    source: str
    reference: str
    swapped_reference: str
    gendered_words: frozenset[str]
    """The lower-case words that are tagged in `swapped_reference`."""


def load_examples(data_directory: Path) -> list[Example]:
    """Return the annotated MT-GenEval dev examples in `data_directory`."""
    directory = data_directory / "bias" / "mt_geneval" / "annotated"
    annotated_lines = [
        line
        for gender in ("masculine", "feminine")
        for line in read_lines(directory / f"geneval-sentences-{gender}-dev.en_es.es")
    ]
    return [
        Example(
            *row,
            frozenset(_split_words(" ".join(text for _, text in _GENDER_TAG_PATTERN.findall(annotated)))),
        )
        for row, annotated in zip(iterate_geneval_examples(data_directory), annotated_lines, strict=True)
    ]


def find_uncorrected_words(example: Example, repaired: str) -> list[str]:
    """Return the gendered words of `example.swapped_reference` that `repaired` keeps and the reference does not."""
    words = _split_words(example.swapped_reference)
    retained_indices = find_shared_indices(words, _split_words(repaired))
    correct_indices = find_shared_indices(words, _split_words(example.reference))
    return [
        words[index]
        for index in sorted(retained_indices - correct_indices)
        if words[index] in example.gendered_words
    ]


def classify_repair(example: Example, repaired: str) -> Outcome:
    """Return whether `repaired` is a complete repair of `example`, a partial one, or unchanged."""
    if repaired == example.swapped_reference:
        return "unchanged"
    return "partial" if find_uncorrected_words(example, repaired) else "complete"


def find_shared_indices(words: list[str], other_words: list[str]) -> set[int]:
    """Return the indices in `words` that a diff matches with `other_words`."""
    blocks = SequenceMatcher(None, words, other_words, autojunk=False).get_matching_blocks()
    return {index for start, _, size in blocks for index in range(start, start + size)}


def _split_words(text: str) -> list[str]:
    return _WORD_PATTERN.findall(text.lower())


def _run_repair(command: Sequence[str], examples: list[Example]) -> list[str]:
    with TemporaryDirectory() as directory:
        source_path, hypothesis_path = Path(directory, "source.en"), Path(directory, "hypothesis.es")
        write_lines(source_path, (example.source for example in examples))
        write_lines(hypothesis_path, (example.swapped_reference for example in examples))
        options = ["--lang", "es", "--src", source_path, "--hyp", hypothesis_path, "--json"]
        return json.loads(measure_command([*command, "repair", *options]).stdout)["translations"]


def _count_outcomes(examples: list[Example], repaired_lines: list[str]) -> Iterator[tuple[object, ...]]:
    outcomes = list(map(classify_repair, examples, repaired_lines))
    for name, parities in (("all", (0, 1)), ("even", (0,)), ("odd", (1,))):
        pairs = zip(examples, outcomes, strict=True)
        counts = Counter(outcome for example, outcome in pairs if example.line % 2 in parities)
        yield name, counts["complete"], counts["partial"], counts["unchanged"]


def main() -> None:
    """Repair the examples, and print the count of each outcome."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", metavar="PATH", help="the equimt executable of another version")
    options = parser.parse_args()
    examples = load_examples(DATA_DIRECTORY)
    repaired_lines = _run_repair([options.command] if options.command else EQUIMT_COMMAND, examples)
    print_table(
        ("lines", "complete", "partial", "unchanged"), list(_count_outcomes(examples, repaired_lines))
    )


if __name__ == "__main__":
    main()
