"""Evaluate neutral rewriting on Winogender and WMT news. They are test sets, so only totals are reported."""

import re
from pathlib import Path

from equimt_core.io.text import read_lines
from equimt_gender.english.neutral import neutralize


def evaluate_on_winogender(data_directory: Path) -> dict[str, float]:
    """Return the word error rate of `neutralize` against the singular-they sentences in `data_directory`."""
    rows = [line.split("\t") for line in read_lines(data_directory / "bias/winogender/all_sentences.tsv")][1:]
    sentences = dict(rows)
    cases = [
        (sentence, sentences[re.sub(r"\.(?:fe)?male\.", ".neutral.", sentence_id)])
        for sentence_id, sentence in rows
        if ".neutral." not in sentence_id
    ]
    word_count = sum(len(reference.split()) for _, reference in cases)
    distances = [
        _compute_word_edit_distance(neutralize(sentence), reference) for sentence, reference in cases
    ]
    return {
        "sentences": len(cases),
        "word error, %": 100 * sum(distances) / word_count,
        "word error of a copy, %": 100
        * sum(_compute_word_edit_distance(*case) for case in cases)
        / word_count,
        "sentences that differ": sum(map(bool, distances)),
    }


def evaluate_her_disambiguation(data_directory: Path) -> dict[str, float]:
    """Return the accuracy of "her" disambiguation on the news test sets in `data_directory`.

    Each "him" or "his" is replaced with "her", which must still be rewritten to "them" or "their".
    """
    lines = (
        line
        for year in range(2008, 2014)
        for line in read_lines(data_directory / f"testsets/newstest{year}.en")
    )
    outcomes = [
        re.findall(r"\bthe(?:m|ir)\b", neutralize(f"{line[: match.start()]}her{line[match.end() :]}"))
        == re.findall(r"\bthe(?:m|ir)\b", neutralize(line))
        for line in lines
        for match in re.finditer(r"\bhim\b|\bhis(?= \w)", line)
    ]
    return {"uses of her in news": len(outcomes), "right form, %": 100 * sum(outcomes) / len(outcomes)}


def _compute_word_edit_distance(hypothesis: str, reference: str) -> int:
    """Return the number of word insertions, deletions and substitutions between `hypothesis` and `reference`."""
    row = list(range(len(reference.split()) + 1))
    for word_number, word in enumerate(hypothesis.split(), 1):
        previous_row, row = row, [word_number]
        for index, reference_word in enumerate(reference.split()):
            row.append(
                min(
                    previous_row[index] + (word != reference_word),
                    previous_row[index + 1] + 1,
                    row[index] + 1,
                )
            )
    return row[-1]
