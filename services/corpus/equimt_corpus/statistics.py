"""Compute a corpus's size, length and gender statistics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel.reader import Pair
from equimt_corpus.fingerprints import fold_case_and_punctuation
from equimt_gender.occupations import Occupation, load_occupations

_PRONOUNS = {b"she", b"he"}


def compute_signature() -> str:
    """Return a string that identifies the counting method and the occupation lexicon."""
    return f"forms:singular|lexicon:{crc32(repr(load_occupations()).encode()):08x}"


class GenderCounter:
    """Counts "she" and "he" in the English text, and singular occupation forms in the Spanish text.

    A form counts only if the English sentence names the occupation: *política* usually means "policy".
    """

    def __init__(self, source: str, target: str) -> None:
        languages = [normalize_language_tag(source), normalize_language_tag(target)]
        self._english_index = languages.index("en") if "en" in languages else None
        self._pronoun_counts: Counter[bytes] = Counter()
        self._occupation_counts: Counter[tuple[Occupation, str]] = Counter()
        self._entries_by_form: dict[bytes, list[tuple[bytes, Occupation, str]]] = defaultdict(list)
        occupations = load_occupations() if sorted(languages) == ["en", "es"] else ()
        for occupation in sorted(occupations, key=lambda occupation: -len(occupation.english)):
            [english] = fold_case_and_punctuation([f" {occupation.english} "])
            for form, gender in _get_gendered_forms(occupation).items():
                self._entries_by_form[form.casefold().encode()].append((english, occupation, gender))
        self._known_forms = frozenset(self._entries_by_form)

    def add_batch(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add the counts of the aligned lines `sources` and `targets`."""
        if self._english_index is None:
            return
        english_lines, other_lines = (targets, sources) if self._english_index else (sources, targets)
        english = fold_case_and_punctuation(english_lines)
        self._pronoun_counts.update(filter(_PRONOUNS.__contains__, b" ".join(english).split()))
        for sentence, translation in zip(english, fold_case_and_punctuation(other_lines), strict=True):
            for word in self._known_forms.intersection(translation.split()):
                for english_name, occupation, gender in self._entries_by_form[word]:
                    if english_name in b" %b " % sentence:
                        is_feminine = b" la %b " % word in b" %b " % translation  # la juez, la médico
                        self._occupation_counts[occupation, "feminine" if is_feminine else gender] += 1
                        break

    def to_dict(self) -> dict[str, Any]:
        """Return the pronoun counts, the totals by gender and the counts by occupation."""
        occupations: list[dict[str, Any]] = [
            {
                "english": occupation.english,
                "feminine_form": occupation.feminine[0],
                "masculine_form": occupation.masculine[0],
                "feminine": self._occupation_counts[occupation, "feminine"],
                "masculine": self._occupation_counts[occupation, "masculine"],
                "women": occupation.women,
            }
            for occupation in {occupation for occupation, _ in self._occupation_counts}
        ]
        occupations.sort(key=lambda row: (-row["feminine"] - row["masculine"], row["english"]))
        pronouns = {"she": self._pronoun_counts[b"she"], "he": self._pronoun_counts[b"he"]}
        return {
            "pronouns": None if self._english_index is None else pronouns,
            "feminine": sum(row["feminine"] for row in occupations),
            "masculine": sum(row["masculine"] for row in occupations),
            "occupations": occupations,
        }


def _get_gendered_forms(occupation: Occupation) -> dict[str, str]:
    """Return the gender of each unambiguous form of `occupation`.

    The result is empty if the primary form is common-gender, since counting only synonyms would be biased.
    """
    if occupation.feminine[0] == occupation.masculine[0]:
        return {}
    feminine, masculine = set(occupation.feminine), set(occupation.masculine)
    masculine_only = (masculine - feminine) | {occupation.masculine[0]}
    return dict.fromkeys(feminine - masculine, "feminine") | dict.fromkeys(masculine_only, "masculine")


_BATCH_CHARACTERS = 1 << 20


def iterate_pair_batches(pairs: Iterable[Pair]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield `pairs` as lists of sources and of targets, about one megabyte at a time."""
    sources, targets, character_count = [], [], 0
    for source, target in pairs:
        sources.append(source)
        targets.append(target)
        character_count += len(source) + len(target) + 1
        if character_count > _BATCH_CHARACTERS:
            yield sources, targets
            sources, targets, character_count = [], [], 0
    if sources:
        yield sources, targets


class CorpusStatistics:
    """Accumulates the pair, word and gender counts of a corpus in the languages `source` and `target`."""

    def __init__(self, source: str, target: str) -> None:
        self.pair_count = 0
        self._word_counts = {"source": 0, "target": 0}
        self._gender_counter = GenderCounter(source, target)

    def add_batch(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add the counts of the aligned lines `sources` and `targets`."""
        self.pair_count += len(sources)
        self._word_counts["source"] += len(" ".join(sources).split())
        self._word_counts["target"] += len(" ".join(targets).split())
        self._gender_counter.add_batch(sources, targets)

    def to_dict(self) -> dict[str, Any]:
        """Return the word counts and the gender counts."""
        return {"words": self._word_counts, "gender": self._gender_counter.to_dict()}
