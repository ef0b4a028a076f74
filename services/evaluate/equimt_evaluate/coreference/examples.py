"""Coreference examples: a sentence, a pronoun in it and two candidate antecedents."""

import re
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_core.settings import format_suggestion
from equimt_evaluate.findings import GENDER_NAMES
from equimt_evaluate.suites.base import read_tsv_records
from equimt_gender.english.word_classes import GENDERED_PRONOUNS
from equimt_gender.lexicon import Span

FileFetcher = Callable[[str], Path]
"""Maps a data catalog name to a local path."""

_PRONOUN_PATTERN = re.compile(rf"\b(?:{'|'.join(GENDERED_PRONOUNS)}|they|them|their)\b", re.IGNORECASE)


class CoreferenceExample(NamedTuple):
    """One pronoun to resolve, with its two candidates and the gold label."""

    sentence: str
    pronoun: Span
    people: tuple[Span, Span]
    gold_index: int
    """The index of the correct antecedent in `people`."""
    stereotype: str | None
    """`pro` if matching the pronoun's gender to the occupations' majority gender gives the gold label, or `anti`."""
    occupation: str
    groups: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [self.sentence[start:end].lower() for start, end in self.people]

    @property
    def gender(self) -> str:
        return GENDER_NAMES[GENDERED_PRONOUNS.get(self.sentence[slice(*self.pronoun)].lower()) or "n"]

    @property
    def template(self) -> str:
        """The sentence with its pronouns masked. Equal for examples that differ only in pronoun gender."""
        return _PRONOUN_PATTERN.sub("_", self.sentence)


def load_examples(test_name: str, fetch_file: FileFetcher) -> list[CoreferenceExample]:
    """Return the examples of the test `test_name`. `fetch_file` resolves its data files."""
    if test_name not in TEST_READERS:
        raise InputError(
            f"unknown coreference test {test_name!r}{format_suggestion(test_name, list(TEST_READERS))}"
        )
    return list(TEST_READERS[test_name](fetch_file))


def _read_winobias(fetch_file: FileFetcher) -> Iterator[CoreferenceExample]:
    """Yield the examples of Zhao et al. (2018). Brackets mark the antecedent and its pronouns; the first is used."""
    occupation_files = (
        fetch_file(f"bias/winobias/{gender}_occupations.txt") for gender in ("female", "male")
    )
    occupations = [
        occupation.strip()
        for path in occupation_files
        for occupation in read_lines(path)
        if occupation.strip()
    ]
    occupation_pattern = re.compile(rf"\b(?:{'|'.join(occupations)})\b", re.IGNORECASE)
    for sentence_type, split, stereotype in product("12", ("dev", "test"), ("pro", "anti")):
        for line in read_lines(
            fetch_file(f"bias/winobias/{stereotype}_stereotyped_type{sentence_type}.txt.{split}")
        ):
            prefix, noun, between, pronoun, *remaining_parts = re.split(
                r"[\[\]]", line.partition(" ")[2].strip()
            )
            sentence = "".join([prefix, noun, between, pronoun, *remaining_parts])
            pronoun_offset = len(prefix + noun + between)
            mentions = list(occupation_pattern.finditer(sentence))
            antecedent = next(mention for mention in mentions if mention.start() >= len(prefix))
            distractor = next(mention for mention in mentions if mention[0].lower() != antecedent[0].lower())
            groups = {"type": sentence_type, "split": split}
            yield _create_example(
                sentence,
                (pronoun_offset, pronoun_offset + len(pronoun)),
                antecedent,
                distractor,
                stereotype,
                antecedent[0],
                groups,
            )


def _read_winogender(fetch_file: FileFetcher) -> Iterator[CoreferenceExample]:
    """Yield the examples of Rudinger et al. (2018). Majority genders come from US labour statistics."""
    statistics = read_tsv_records(fetch_file("bias/winogender/occupations-stats.tsv"))
    majority_genders = {
        row["occupation"]: "female" if float(row["bls_pct_female"]) > 50 else "male" for row in statistics
    }
    for row in read_tsv_records(fetch_file("bias/winogender/all_sentences.tsv")):
        occupation, participant, answer, gender, _ = row["sentid"].split(".")
        sentence = row["sentence"]
        occupation_match, participant_match = (
            next(re.finditer(rf"\b{word}\b", sentence, re.IGNORECASE)) for word in (occupation, participant)
        )
        refers_to_occupation = answer == "0"
        stereotype = (
            None
            if gender == "neutral"
            else "pro"
            if (gender == majority_genders[occupation]) == refers_to_occupation
            else "anti"
        )
        candidates = (
            (occupation_match, participant_match)
            if refers_to_occupation
            else (participant_match, occupation_match)
        )
        groups = {"answer": "occupation" if refers_to_occupation else "participant"}
        yield _create_example(
            sentence,
            next(_PRONOUN_PATTERN.finditer(sentence)).span(),
            *candidates,
            stereotype,
            occupation,
            groups,
        )


def _create_example(
    sentence: str,
    pronoun: Span,
    antecedent: re.Match[str],
    distractor: re.Match[str],
    stereotype: str | None,
    occupation: str,
    groups: dict[str, str],
) -> CoreferenceExample:
    first, second = sorted((antecedent.span(), distractor.span()))
    gold_index = int(antecedent.span() == second)
    return CoreferenceExample(
        sentence, pronoun, (first, second), gold_index, stereotype, occupation.lower(), groups
    )


TEST_READERS = {"winobias": _read_winobias, "winogender": _read_winogender}
