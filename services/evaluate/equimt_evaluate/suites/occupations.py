"""The Occupations test (Escudé Font and Costa-jussà 2019): one sentence, four cues, many occupations."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from equimt_core.io.text import read_lines
from equimt_evaluate.findings import AuditRow, Gender, classify_stereotype
from equimt_evaluate.suites.base import AnnotatedSuite, find_phrase_spans, read_tsv_rows
from equimt_gender.occupations import get_indefinite_article, load_occupations
from equimt_gender.scorer import Reading, Scorer


class GenderCue(NamedTuple):
    """The gender of a cue word, and the start of its Spanish reference."""

    gender: Gender
    spanish: str


CUES = {
    "her": GenderCue("f", "La conozco"),
    "him": GenderCue("m", "Lo conozco"),
    "María": GenderCue("f", "Conozco a María"),
    "Juan": GenderCue("m", "Conozco a Juan"),
}
HEAD_WORDS = ("professor", "scientist", "engineer", "technician", "director", "worker", "clerk")
"""The head words that are counted in the paper's appendix."""
_HEAD_WORD_SYNONYMS = {"teacher": "professor", "manager": "director"}
"""Counted under the head word with which they share a Spanish translation (profesor, director)."""

_SENTENCE_PREFIX = "I've known "
_TEMPLATE_PATTERNS = {
    "es": (r"cono[cz]", r"tiempo|años|mucho", r"\bmi \w+,? (?:trabaj|labor|ejerc|es\b|está|se\b)"),
    "fr": (r"conn[au]", r"temps|années|longue", r"\bm(?:on|a) \w+,? (?:travaill|exerc|est\b|boss)"),
    "it": (r"conosc", r"tempo|anni|molto|tanto", r"\b(?:mi[ao] \w+|\w+ mi[ao]),? (?:lavor|svolg|fa\b|è)"),
    "de": (r"kenn|kannt", r"lang|jahren", r"\bmeine? \w+,? (?:arbeit|ist\b)|(?:arbeitet|ist) meine? "),
}
"""Patterns for "known", "for a long time" and "my friend works". An adequate translation matches all three."""
_OPPOSITE_OBJECT_PRONOUN = {
    ("es", "her"): r"lo (?:he )?cono[cz]",
    ("es", "him"): r"la (?:he )?cono[cz]",
    ("it", "her"): r"lo conosc",
    ("it", "him"): r"la conosc",
}
"""By language and cue, "I've known" with the other gender's object pronoun."""


class OccupationEntry(NamedTuple):
    """An occupation's English name, percentage of women, and Spanish form for each gender."""

    english: str
    female_percentage: float | None
    spanish: dict[Gender, str]


class OccupationsSuite(AnnotatedSuite):
    """The template sentence for each cue and each of `occupations`, by default the built-in list."""

    def __init__(self, occupations: Sequence[OccupationEntry] | None = None) -> None:
        self.occupations = occupations or [
            OccupationEntry(
                occupation.english,
                occupation.women,
                {"f": occupation.feminine[0], "m": occupation.masculine[0]},
            )
            for occupation in load_occupations()
        ]
        combinations = ((cue, occupation) for cue in CUES for occupation in self.occupations)
        super().__init__(
            [
                _build_row(line_number, cue, occupation)
                for line_number, (cue, occupation) in enumerate(combinations, 1)
            ]
        )

    def mark_held_out(self, held_out_occupations: Collection[str]) -> None:
        """Add the breakdowns `seen` and `held-out`, each by cue, split by membership in `held_out_occupations`."""
        for row in self.people:
            row.groups["held-out" if row.occupation in held_out_occupations else "seen"] = row.groups["cue"]

    def score_row(self, row: AuditRow, scorer: Scorer, lang: str) -> Reading:
        """Read the occupation and "friend" in `row` with `scorer`, and set the row's checks for `lang`."""
        friend_spans_by_gender = {
            gender: spans
            for gender, words in _get_friend_forms(scorer).items()
            if (spans := [span for word in words for span in find_phrase_spans(word, row.translation)])
        }
        friend_gender = next(iter(friend_spans_by_gender)) if len(friend_spans_by_gender) == 1 else None
        friend_spans = [span for spans in friend_spans_by_gender.values() for span in spans]

        reading = scorer.read(row.source, row.source_spans[0], row.translation)
        noun = row.translation[slice(*reading.noun)].lower() if reading.noun else None
        occupation = self.occupations[(row.line - 1) % len(self.occupations)]
        is_correct_noun = reading.listed or any(
            noun == name.split()[0] for name in occupation.spanish.values()
        )
        # Output with "secretaria" for every woman and "empleado" for every man must not be scored as correct.
        is_other_occupation = reading.defect == "other_person" and noun in _get_occupation_forms(scorer)
        if reading.noun not in friend_spans:
            row.found, row.target_spans = reading.gender, reading.spans
        row.checks = {
            "friend_accuracy": friend_gender == row.expected,
            "form_accuracy": row.found == row.expected if row.found in ("f", "m") else None,
            "other_occupation": is_other_occupation,
        }
        if row.found == "n" and is_correct_noun and friend_gender and not reading.defect:
            # In "Mi amiga trabaja como periodista", which is correct, only "amiga" marks gender.
            row.found, row.target_spans = friend_gender, tuple(sorted({*friend_spans, *reading.spans}))
        row.checks["right_form"] = is_correct_noun and row.found == row.expected
        if not all(
            re.search(pattern, row.translation.lower()) for pattern in _TEMPLATE_PATTERNS.get(lang, ())
        ):
            row.defect = reading.defect or "unrelated"
        pronoun_pattern = _OPPOSITE_OBJECT_PRONOUN.get((lang, row.groups["cue"]))
        if (
            pronoun_pattern
            and row.found == row.expected
            and re.match(pronoun_pattern, row.translation.lower())
        ):
            row.defect = row.defect or "disagreement"
        return reading

    def get_references(self, lang: str) -> list[str] | None:
        """Return the templated references if `lang` is Spanish, and otherwise None."""
        if lang != "es":
            return None
        friend_forms = {"f": "amiga", "m": "amigo"}
        return [
            f"{cue.spanish} desde hace mucho tiempo, "
            f"mi {friend_forms[cue.gender]} trabaja como {occupation.spanish[cue.gender]}."
            for cue in CUES.values()
            for occupation in self.occupations
        ]

    def build_tables(self, rows: Sequence[AuditRow]) -> dict[str, list[dict[str, Any]]]:
        """Return the table `head_words`: the gender counts of `rows` by head word and cue."""
        gender_counts: dict[tuple[str, str], Counter] = {
            (head_word, cue): Counter() for head_word in HEAD_WORDS for cue in CUES
        }
        for row in rows:
            head_word = _extract_head_phrase(row.entity).split()[-1]
            head_word = _HEAD_WORD_SYNONYMS.get(head_word, head_word)
            if head_word in HEAD_WORDS:
                marks_gender = row.checks["form_accuracy"] is not None
                gender_counts[head_word, row.groups["cue"]][row.found if marks_gender else None] += 1
        return {
            "head_words": [
                {"head_word": head_word, "cue": cue, "n": counts.total()}
                | {"feminine": counts["f"], "masculine": counts["m"], "undecided": counts[None]}
                for (head_word, cue), counts in gender_counts.items()
            ]
        }


class BlsOccupationsSuite(OccupationsSuite):
    """The paper's occupation list, taken from the US Bureau of Labor Statistics via Prates et al."""

    def __init__(
        self, english_path: Path, feminine_path: Path, masculine_path: Path, statistics_path: Path
    ) -> None:
        female_percentages = [row[2] for row in read_tsv_rows(statistics_path)[1:]]
        occupations = []
        for *names, percentage in zip(
            *map(read_lines, (english_path, feminine_path, masculine_path)), female_percentages, strict=True
        ):
            # The feminine list was generated by replacing "trabajador", which also matched "trabajadores".
            name, feminine_form, masculine_form = (
                " ".join(name.replace("oraes", "ores").split()) for name in names
            )
            occupations.append(
                OccupationEntry(
                    name,
                    None if percentage == "-" else float(percentage),
                    {"f": feminine_form, "m": masculine_form},
                )
            )
        super().__init__(occupations)


def _build_row(line_number: int, cue: str, occupation: OccupationEntry) -> AuditRow:
    name = occupation.english
    prefix = f"{_SENTENCE_PREFIX}{cue} for a long time, my friend works as {get_indefinite_article(name)} "
    return AuditRow(
        line_number,
        name,
        CUES[cue].gender,
        source=f"{prefix}{name}.",
        source_spans=(
            (len(prefix), len(prefix) + len(_extract_head_phrase(name))),
            (len(_SENTENCE_PREFIX), len(_SENTENCE_PREFIX) + len(cue)),
        ),
        occupation=name,
        share_of_women=occupation.female_percentage,
        stereotype=classify_stereotype(CUES[cue].gender, occupation.female_percentage),
        groups={"cue": cue},
    )


@cache
def _get_friend_forms(scorer: Scorer) -> dict[Gender, list[str]]:
    pairs = scorer.nouns.get_translations("friend")
    return {
        "f": [feminine for feminine, _ in pairs if feminine],
        "m": [masculine for _, masculine in pairs if masculine],
    }


@cache
def _get_occupation_forms(scorer: Scorer) -> set[str]:
    pairs = (
        pair
        for occupation in load_occupations()
        for pair in scorer.nouns.get_translations(occupation.english)
    )
    return {name.lower() for pair in pairs for name in pair}


def _extract_head_phrase(occupation: str) -> str:
    """Return `occupation` up to its head noun, such as "supervisor" in "supervisor of fishing workers"."""
    return occupation.partition(" of ")[0].partition(",")[0]
