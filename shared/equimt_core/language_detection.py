"""Detect text that is clearly in a language other than the declared one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.language_codes import LANGUAGE_NAMES, fold_case_and_accents, normalize_language_tag

_MAX_SAMPLE_LINES = 1000
"""The approximate sample size. Lines are sampled evenly from the whole text."""
_MAX_LINE_CHARACTERS = 1000
_MIN_EVIDENCE_COUNT = 3
_MIN_EVIDENCE_RATIO = 5
_PAIRS_PER_EVIDENCE_WORD = 5
"""Rejecting a corpus requires one distinctive word per this many pairs. A glossary has a few by chance."""
_LAST_LATIN_CHARACTER = "\u024f"
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
# Common words without accents, model-labelled. A word common in two languages is listed for both.
_COMMON_WORD_TEXT = {
    "es": """a al como con cuando de del el ella en era es esa ese esta estaba este fue ha hay la las le les
        lo los mas me mi muy no o para pero por porque que se su sus un una y yo""",
    "en": "a and are but for from have her hi his is it me no not of she that the they this to was with you",
    "fr": """a au avec ce dans de du elle en est et etait il je la le les me ne nous par pas pour qu que qui
        sa se sont un une vous y""",
    "it": """a al che con degli del della delle era gli ha il la le lei lo mi nel nella non per perche qui
        se sono stata stato su un una""",
    "de": "auf das dass dem der die ein eine er es fur hat ich ist mit nicht sie und von war zu",
    "pt": """a ao com como de ela ele em era esta estava este eu foi ha mas me muito na nao no o para por
        porque que se seu sua um uma voce""",
    "ca": """a aixo al als amb aquest aquesta com de del dels el ell ella els en era es esta estava ha hi ho
        la les me molt no o per pero perque quan que qui se seva un una vaig""",
    "nl": "dat de die een en er het hij ik is met niet voor was zij zijn",
}
_COMMON_WORDS = {code: frozenset(words.split()) for code, words in _COMMON_WORD_TEXT.items()}

SWAP_COLUMNS_HINT = "swap the columns, or add a header row that names their languages"


def detect_other_language(
    sources: Sequence[str], translations: Sequence[str], lang: str, min_count: int = _MIN_EVIDENCE_COUNT
) -> str | None:
    """Return the apparent language of `translations` if it is clearly not `lang`, and otherwise None.

    The result is a name such as "French", or "another script", and is supported by at least `min_count` words.
    Words copied from `sources` are ignored.
    """
    if lang not in _COMMON_WORDS:
        return None
    step = len(sources) // _MAX_SAMPLE_LINES + 1
    pairs = [
        (_extract_words(source), _extract_words(translation))
        for source, translation in zip(sources[::step], translations[::step], strict=True)
    ]
    # Words copied from the source (titles, untranslated lines) count only if there are no others.
    word_counts = Counter(word for source, translation in pairs for word in translation - source)
    word_counts = word_counts or Counter(word for _, translation in pairs for word in translation)

    def count_exclusive_words(language: str, excluded_language: str) -> int:
        return sum(word_counts[word] for word in _COMMON_WORDS[language] - _COMMON_WORDS[excluded_language])

    non_latin_count = sum(
        occurrences for word, occurrences in word_counts.items() if min(word) > _LAST_LATIN_CHARACTER
    )
    evidence = {
        LANGUAGE_NAMES[code]: (count_exclusive_words(code, lang), count_exclusive_words(lang, code))
        for code in _COMMON_WORDS
    }
    evidence["another script"] = non_latin_count, word_counts.total() - non_latin_count
    margins = {
        name: candidate_count - declared_count
        for name, (candidate_count, declared_count) in evidence.items()
        if candidate_count >= max(min_count, _MIN_EVIDENCE_RATIO * declared_count)
    }
    return max(margins, key=margins.__getitem__, default=None)


def check_corpus_languages(
    pairs: Iterable[tuple[str, str]], languages: tuple[str, str], files: Sequence[Path]
) -> int:
    """Return the number of `pairs`. Raise InputError, naming `files`, if they are clearly not in `languages`."""
    sample, step, pair_count = [], 1, 0
    for pair_count, (source, target) in enumerate(pairs, 1):
        if pair_count % step == 0:
            sample.append((source[:_MAX_LINE_CHARACTERS], target[:_MAX_LINE_CHARACTERS]))
            if len(sample) == _MAX_SAMPLE_LINES:
                sample, step = sample[1::2], 2 * step
    sources, targets = [source for source, _ in sample], [target for _, target in sample]
    if mismatches := _describe_mismatches(sources, targets, languages):
        hint = SWAP_COLUMNS_HINT if len(files) == 1 else "swap the two files"
        if _describe_mismatches(targets, sources, languages):
            hint = f"provide a corpus of {' and '.join(languages)}"
        raise InputError(f"{' and '.join(map(str, files))}: {', and '.join(mismatches)}; {hint}")
    return pair_count


def are_sides_swapped(sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]) -> bool:
    """Return whether `sources` and `targets` are both in the wrong `languages`, and neither would be if swapped."""
    source_language, target_language = map(normalize_language_tag, languages)

    def count_wrong_sides(first: Sequence[str], second: Sequence[str]) -> int:
        sides = ((second, first, source_language), (first, second, target_language))
        return sum(detect_other_language(*side, min_count=1) is not None for side in sides)

    return count_wrong_sides(sources, targets) == 2 and count_wrong_sides(targets, sources) == 0


def _describe_mismatches(sources: list[str], targets: list[str], languages: tuple[str, str]) -> list[str]:
    min_count = _MIN_EVIDENCE_COUNT + len(sources) // _PAIRS_PER_EVIDENCE_WORD
    return [
        f"the {lang} side looks like {detected_language}"
        for lang, lines, parallel_lines in (
            (languages[0], sources, targets),
            (languages[1], targets, sources),
        )
        if (
            detected_language := detect_other_language(
                parallel_lines, lines, normalize_language_tag(lang), min_count
            )
        )
    ]


def _extract_words(text: str) -> set[str]:
    return set(_WORD_PATTERN.findall(fold_case_and_accents(text[:_MAX_LINE_CHARACTERS])))
