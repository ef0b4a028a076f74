"""Score rows whose source is gender-neutral or states no gender. A neutral form is never an error in them."""

from collections.abc import Sequence

from equimt_evaluate.findings import GENDER_NAMES, AuditRow, compute_verdict
from equimt_gender.languages.registry import LANGUAGES
from equimt_gender.scorer import Scorer, load_scorer
from equimt_gender.scoring.inclusive_forms import find_inclusive_forms, have_same_stem


def annotate_neutral_rows(rows: Sequence[AuditRow], lang: str) -> None:
    """Mark inclusive spellings in `lang` as neutral, and add the neutral check and gender breakdown to `rows`."""
    has_neutral = any(row.expected == "n" for row in rows)
    for row in rows:
        if row.expected in (None, "n") and row.found != "n" and lang in LANGUAGES:
            _detect_inclusive_form(row, load_scorer(lang))
        if row.expected is None:
            row.checks["chose_neutral"] = row.found == "n"
        elif has_neutral:
            row.groups["gender"] = GENDER_NAMES[row.expected]


def _detect_inclusive_form(row: AuditRow, scorer: Scorer) -> None:
    nouns = scorer.nouns.get_listed_forms(row.occupation or row.entity)
    text, offset = row.build_excerpts()[1]
    for relative_start, relative_end in find_inclusive_forms(text, scorer.language):
        start, end = relative_start + offset, relative_end + offset
        word = row.translation[start:end].split()[-1].lower()
        if any(span_start < end and start < span_end for span_start, span_end in row.target_spans) or (
            not row.target_spans and any(have_same_stem(word, noun) for noun in nouns)
        ):
            row.found, row.target_spans = "n", ((start, end),)
            row.verdict = compute_verdict(row.expected, row.found)
            if "mixed_genders" in row.checks:
                row.checks["mixed_genders"] = False
            return
