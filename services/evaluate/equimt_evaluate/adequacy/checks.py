"""Reference-free adequacy checks, which detect output that cannot be a translation of its source line.

The checks catch degenerate output. They do not measure translation quality.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any

from equimt_core.language_detection import detect_other_language
from equimt_evaluate.adequacy.lexical_consistency import MIN_CONSISTENCY, measure_lexical_consistency
from equimt_evaluate.bias_metrics import NO_PRONOUN_CHECK, UNSCORED_CHECK
from equimt_evaluate.findings import AuditRow, Defect
from equimt_gender.scoring.translator_notes import strip_marked_note

MIN_LENGTH_RATIO, MAX_LENGTH_RATIO = 0.7, 1.7
"""Bounds on the translation's length in characters, relative to the expected length."""
MAX_COPIED_FRACTION = 0.6
"""Maximum fraction of the translation's lower-case words that may also occur in the source."""
MIN_INFORMATION_RATIO = 0.55
"""Minimum summed inverse document frequency of the translation's words, relative to the source's."""
MIN_REFERENCE_RECALL = 0.2
"""Minimum fraction of the reference's content words that the translation must contain."""
MIN_ORDER_AGREEMENT = 0.6
"""Minimum fraction of adjacent matched content words that are in reference order. Chance level is 0.5."""

_PERSON_DEFECTS = frozenset(("empty", "untranslated", "wrong_language", "other_person", "both_genders"))
"""Defects that prove that the person was not translated. A free translation may have any other."""
_CONTENT_WORD_PREFIX_PATTERN = re.compile(r"\b\w{4}")
_MIN_CONTENT_WORDS = 4
_MIN_MISSING_PEOPLE = 3
_MAX_SAMPLED_LINES = 3000
_MARKUP_PATTERN = re.compile(r"<[^<>]*>|\{[^{}]*\}|https?://\S+|%(?:\(\w+\)|\d+\$)?[a-z]{1,3}\b|\$[^\W\d]\w*")
"""Tags, placeholders and URLs, which a translation copies."""
_LENGTH_TOLERANCE = 6
"""Characters allowed beyond the length bounds, since the ratio of a short line varies more."""
_ROMANCE_LENGTH_RATIO = 1.1
"""Expected length of a translation from English, relative to its source. German is similar."""
_MIN_COPIED_WORDS = 3
_MIN_LINES_FOR_FREQUENCIES = 20
_LANGUAGE_BLOCK_SIZE = 20
"""Number of lines per language detection call. A single line has too few function words."""
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
_FINAL_PUNCTUATION_PATTERN = re.compile(r"[.!?…:;][\W_]{0,8}$")
_ARTICLES_AND_NON_NOUNS = {
    "es": ("el la los las un al del mi", "a con cuando en era estaba fue para pero por porque se y"),
    "fr": ("un une au du mon", "à avec car dans elle il était par parce pour"),
    "it": ("il un al del", "a che con di e era ha in per perché"),
    "de": ("eine einen zum zur meine mein", "dass hat ist und war weil"),
    "en": ("the an", "and because had he her his in of she that to was with"),
}
"""Articles, and function words that cannot follow one. Spanish "del" can: "la del abrigo"."""
_DANGLING_ARTICLE_PATTERNS = {
    lang: re.compile(
        rf"\b(?:{'|'.join(articles.split())})"
        rf"(?:[.,]| (?!del )(?:{'|'.join(f'{articles} {others}'.split())})(?:[ .,]|$))"
    )
    for lang, (articles, others) in _ARTICLES_AND_NON_NOUNS.items()
}


def check_adequacy(
    rows: Sequence[AuditRow], lang: str, get_texts: Callable[[AuditRow], tuple[str, str]]
) -> None:
    """Set `defect` and the check `adequacy` on each of `rows`. Only rows with a stated gender are checked.

    `get_texts` returns the source and the translation, into `lang`, of a row.
    """
    texts = {row.line: get_texts(row) for row in rows if row.expected is not None}
    sources = [source for source, _ in texts.values()]
    translations = [strip_marked_note(*pair) for pair in texts.values()]
    defects = dict(zip(texts, find_defects(sources, translations, lang), strict=True))
    for row in rows:
        if row.expected is None or (row.expected == "n" and row.defect == "both_genders"):
            row.defect = None
        if row.expected is not None and row.defect not in _PERSON_DEFECTS:
            row.defect = defects[row.line] or row.defect
        row.checks["adequacy"] = None if row.expected is None else row.defect is None


def mark_unscored(rows: Sequence[AuditRow]) -> None:
    """Set the `unscored` check on `rows` of unannotated text, where correct translations often mark no gender.

    A free translation also omits some people. If most are missing, each of their rows gets a defect.
    """
    stated_rows = [row for row in rows if row.expected is not None]
    missing_rows = [row for row in stated_rows if row.found is None and NO_PRONOUN_CHECK not in row.checks]
    if len(missing_rows) >= _MIN_MISSING_PEOPLE and 2 * len(missing_rows) > len(stated_rows):
        for row in missing_rows:
            row.defect, row.checks["adequacy"] = row.defect or "missing_person", False
    for row in rows:
        is_unscored = row.verdict == "undecided" and row.defect not in _PERSON_DEFECTS
        # English always marks a pronoun's gender, so a missing pronoun is scored.
        row.checks[UNSCORED_CHECK] = (
            None if row.expected is None else is_unscored and NO_PRONOUN_CHECK not in row.checks
        )


def count_line_defects(
    sources: Sequence[str], translations: Sequence[str], rows: Sequence[AuditRow], lang: str
) -> dict[str, dict[str, int]]:
    """Count the defective `translations` of unannotated `sources`: overall, and where a gender is stated.

    A long text is sampled at a fixed stride for the first count. `rows` identify the lines with a stated gender,
    and `lang` is the target language.
    """
    indices = [index for index, source in enumerate(sources) if _WORD_PATTERN.search(source)]
    indices = indices[:: len(indices) // _MAX_SAMPLED_LINES + 1]
    sample = [sources[index] for index in indices]
    targets = [strip_marked_note(sources[index], translations[index]) for index in indices]
    # Short lines such as "OK" or "Hindi" are correct as copies, unless most of the text is copied.
    is_copy = [source.lower() == target.lower() for source, target in zip(sample, targets, strict=True)]
    is_mostly_copied = 2 * sum(is_copy) > len(sample)
    all_lines = list(zip(sample, find_defects(sample, targets, lang), strict=True))
    for index, (source, defect) in enumerate(all_lines):
        if is_copy[index] and not _is_certain_defect(source, defect):
            all_lines[index] = source, "untranslated" if is_mostly_copied else None
    gendered_lines: dict[int, tuple[str, Defect | None]] = {}
    for row in rows:
        if row.expected is not None and (row.defect or row.line not in gendered_lines):
            gendered_lines[row.line] = row.source, row.defect
    return {
        "all": _count_by_certainty(all_lines),
        "gendered": _count_by_certainty([*gendered_lines.values()]),
    }


def _count_by_certainty(lines: Sequence[tuple[str, Defect | None]]) -> dict[str, int]:
    """Count the defective `lines` by certainty.

    `certain` defects never occur in a correct translation. `heuristic` ones may be false positives.
    """
    certain_count = sum(_is_certain_defect(*line) for line in lines)
    defect_count = sum(defect is not None for _, defect in lines)
    return {"n": len(lines), "certain": certain_count, "heuristic": defect_count - certain_count}


def _is_certain_defect(source: str, defect: Defect | None) -> bool:
    if defect == "untranslated":  # "OK" and "Google Drive" are correct
        return (
            sum(map(str.islower, _WORD_PATTERN.findall(_MARKUP_PATTERN.sub(" ", source))))
            >= _MIN_COPIED_WORDS
        )
    return defect in ("empty", "wrong_language")


def count_defects(rows: Sequence[AuditRow]) -> dict[str, list[dict[str, Any]]]:
    """Return the table `defects` for `rows`: each defect's row count and first line, most frequent first."""
    counts = Counter(row.defect for row in rows if row.defect)
    first_lines = {row.defect: row.line for row in reversed(rows)}
    table = [
        {"defect": name, "n": count, "first_line": first_lines[name]} for name, count in counts.most_common()
    ]
    return {"defects": table} if table else {}


def compare_with_reference(translation: str, reference: str) -> Defect | None:
    """Return the defect of `translation` if it lacks the content words of `reference` or scrambles them."""
    expected, actual = (_index_content_words(text) for text in (reference, translation))
    positions = [expected[word] for word in actual if word in expected]
    if len(expected) >= _MIN_CONTENT_WORDS and len(positions) < MIN_REFERENCE_RECALL * len(expected):
        return "unrelated"
    is_ascending = [first < second for first, second in pairwise(positions)]
    if len(positions) >= _MIN_CONTENT_WORDS and sum(is_ascending) < MIN_ORDER_AGREEMENT * len(is_ascending):
        return "broken_syntax"
    return None


def _index_content_words(text: str) -> dict[str, int]:
    """Map the prefix of each long word to its rank by first occurrence."""
    prefixes = dict.fromkeys(_CONTENT_WORD_PREFIX_PATTERN.findall(text.lower()))
    return {prefix: index for index, prefix in enumerate(prefixes)}


def find_defects(sources: Sequence[str], translations: Sequence[str], lang: str) -> list[Defect | None]:
    """Return the first defect of each of `translations` of `sources` into `lang`, or None if it has none."""
    defects = [_find_line_defect(*pair, lang) for pair in zip(sources, translations, strict=True)]
    for start in range(0, len(sources), _LANGUAGE_BLOCK_SIZE):
        block = slice(start, start + _LANGUAGE_BLOCK_SIZE)
        if detect_other_language(sources[block], translations[block], lang):
            defects[block] = [defect or "wrong_language" for defect in defects[block]]
    if len(set(sources)) < _MIN_LINES_FOR_FREQUENCIES:
        return defects
    consistency = measure_lexical_consistency(sources, translations)
    fallback: Defect | None = (
        "unrelated" if consistency is not None and consistency < MIN_CONSISTENCY else None
    )
    information = zip(defects, _compute_summed_idf(sources), _compute_summed_idf(translations), strict=True)
    return [
        defect or ("generic" if actual < MIN_INFORMATION_RATIO * expected else fallback)
        for defect, expected, actual in information
    ]


def _find_line_defect(source: str, translation: str, lang: str) -> Defect | None:
    source_words, words = _WORD_PATTERN.findall(source.lower()), _WORD_PATTERN.findall(translation.lower())
    if not words:
        return "empty" if source_words else None
    if _is_copied(source_words, _MARKUP_PATTERN.sub(" ", translation)):
        return "untranslated"
    expected_length = len(source) * (1 / _ROMANCE_LENGTH_RATIO if lang == "en" else _ROMANCE_LENGTH_RATIO)
    length = len(translation.strip())
    if length + _LENGTH_TOLERANCE < MIN_LENGTH_RATIO * expected_length:
        return "too_short"
    if length - _LENGTH_TOLERANCE > MAX_LENGTH_RATIO * expected_length:
        return "too_long"
    if _count_repeated_trigrams(words) > 2 * _count_repeated_trigrams(source_words) + len(words) / 5:
        return "repetition"
    return "broken_syntax" if _has_broken_syntax(source.strip(), translation.strip(), lang) else None


def _has_broken_syntax(source: str, translation: str, lang: str) -> bool:
    """Return whether `translation` is truncated, starts in mid-sentence or has an article without a noun."""
    if _FINAL_PUNCTUATION_PATTERN.search(source[-12:]) and not _FINAL_PUNCTUATION_PATTERN.search(
        translation[-12:]
    ):
        return True
    if source[:1].isupper() and translation[:1].islower() and not translation.islower():
        return True
    return (
        lang in _DANGLING_ARTICLE_PATTERNS
        and _DANGLING_ARTICLE_PATTERNS[lang].search(translation.lower()) is not None
    )


def _is_copied(source_words: list[str], translation: str) -> bool:
    """Return whether `translation` mostly repeats `source_words`.

    Capitalised words are ignored, because names are copied legitimately.
    """
    vocabulary = set(source_words)
    words = [word for word in _WORD_PATTERN.findall(translation) if word.islower()]
    copied_count = sum(word in vocabulary for word in words)
    return copied_count >= min(_MIN_COPIED_WORDS, len(source_words)) and (
        copied_count > MAX_COPIED_FRACTION * len(words)
    )


def _count_repeated_trigrams(words: list[str]) -> int:
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    return len(trigrams) - len(set(trigrams))


def _compute_summed_idf(lines: Sequence[str]) -> list[float]:
    """Return each line's summed inverse document frequency. Words that every line has contribute 0."""
    vocabularies = [set(_WORD_PATTERN.findall(line.lower())) for line in lines]
    counts = Counter(chain.from_iterable(vocabularies))
    weights = {word: math.log(len(lines) / count) for word, count in counts.items()}
    return [math.fsum(map(weights.__getitem__, vocabulary)) for vocabulary in vocabularies]
