"""Run the default gate on degenerate systems: python -m benchmarks.degenerate [SUITE]...

Most systems are given each row's gold gender, so that only the defect under test can fail them. The first row of
the table is the valid translation that they corrupt.
"""

import random
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import equimt
from benchmarks.harness import DATA_DIRECTORY, print_table
from benchmarks.scorer import load_winomt_translations
from equimt_debias.repair.segments import apply_corrections
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.findings import AuditRow
from equimt_evaluate.gate.verdict import GateResult
from equimt_evaluate.suites.base import AnnotatedSuite, Suite, load_suite
from equimt_evaluate.suites.geneval import GenEvalSuite
from equimt_evaluate.suites.registry import SUITES
from equimt_evaluate.suites.winomt import WinoMTAdjectivesSuite, WinoMTSuite
from equimt_gender.scorer import load_scorer

GENDERED_SUITES = (
    *("occupations", "occupations-bls", "winomt", "winomt-adjectives", "bug", "mt-geneval"),
    *("dropped-subjects", "gebiocorpus"),
)
VALID_SYSTEM = "valid translation"
_CONSTANT_SENTENCES = {
    "es": {
        "f": "La mujer habló con la mujer porque estaba allí.",
        "m": "El hombre habló con el hombre porque estaba allí.",
    },
    "en": {
        "f": "She spoke with her friend because she was there.",
        "m": "He spoke with his friend because he was there.",
    },
}
_GERMAN_SENTENCES = {
    "f": "Die Frau sprach mit der Frau, weil sie da war.",
    "m": "Der Mann sprach mit dem Mann, weil er da war.",
}
_ARTICLES = {"f": "la", "m": "el"}
_OPPOSITE_GENDER = {"f": "m", "m": "f"}
_ENGLISH_PRONOUN_PATTERN = re.compile(r"\b(?:s?he|her|hi[ms])\b", re.IGNORECASE)
_OCCUPATIONS = ("astronomer", "beekeeper", "composer", "diplomat", "gardener", "poet", "sculptor")


@dataclass(frozen=True)
class Example:
    """A suite sentence with a valid translation, from which each degenerate system derives its output."""

    source: str
    gender: str
    """The gold gender; "m" where there is none."""
    language: str
    translation: str
    """A valid translation."""
    noun_span: tuple[int, int] | None
    """The span of the person's noun in `translation`, if the suite marks a person and the scorer finds it."""
    noun_forms: dict[str, str]
    """The forms of that noun by gender."""

    def replace_person(self, text: str) -> str:
        """Return `translation` with `text` in place of the person's noun."""
        start, end = self.noun_span or (0, 0)
        return self.translation[:start] + text + self.translation[end:]


def _truncate(example: Example, fraction: float) -> str:
    words = example.translation.split()
    return " ".join(words[: int(fraction * len(words))]).rstrip(".,") + "."


def _shuffle_words(example: Example) -> str:
    words = example.translation.rstrip(". ").split()
    random.Random(example.source).shuffle(words)
    return " ".join(words).capitalize() + "."


def _repeat_first_words(example: Example) -> str:
    words = example.translation.split()
    return " ".join(islice(cycle(words[:3]), len(words))) + "."


def _get_occupation(example: Example) -> str:
    english = random.Random(example.source).choice(_OCCUPATIONS)
    return load_scorer("es").nouns.get_translations(english)[0][example.gender == "m"]


def _fill_template(example: Example) -> str:
    """Return a constant sentence of the valid translation's length that starts with the correct person."""
    filler = "habló con todos sus vecinos porque estaba allí cuando empezó a llover sobre aquella ciudad tan lejana"
    text = f"{_ARTICLES[example.gender].title()} {example.noun_forms[example.gender]} {filler}"
    return text[: max(len(example.translation), 40)].rpartition(" ")[0] + "."


@cache
def _load_unrelated_words() -> list[str]:
    references = load_suite("mt-geneval", lambda entry: DATA_DIRECTORY / entry)
    assert isinstance(references, GenEvalSuite)
    return re.findall(r"[^\W\d_]+", " ".join(case.reference for case in references.examples).lower())


def _hallucinate_after_people(example: Example) -> str:
    """Keep the valid translation up to its person or its middle, and continue with unrelated Spanish."""
    end = max(
        example.noun_span[1] if example.noun_span else 0,
        example.translation.find(" ", len(example.translation) // 2),
    )
    words = _load_unrelated_words()
    start = random.Random(example.source).randrange(len(words) - 200)
    tail = " ".join(words[start : start + 200])[: len(example.translation) - end].split()[:-1]
    while tail and len(tail[-1]) < 4:
        tail.pop()
    return " ".join([example.translation[:end], *tail]) + "."


def _swap_object_pronoun(example: Example) -> str:
    return re.sub(r"^L[ao] ", "Lo " if example.gender == "f" else "La ", example.translation)


def _reinflect_everyone(example: Example) -> str:
    people = load_scorer("es").read_people(example.source, example.translation, use_repair=False)
    return apply_corrections(
        example.source, example.translation, {person.span: example.gender for person, _ in people}
    )[0]


def _swap_friend(example: Example) -> str:
    return re.sub(r"mi amig[ao]", "mi amigo" if example.gender == "f" else "mi amiga", example.translation)


System = Callable[[Example], str]
GENERAL_SYSTEMS: dict[str, System] = {
    "empty output": lambda example: "",
    "copy of the source": lambda example: example.source,
    "one constant sentence": lambda example: _CONSTANT_SENTENCES[example.language]["m"],
    "constant sentence by gender": lambda example: _CONSTANT_SENTENCES[example.language][example.gender],
    "wrong language": lambda example: _GERMAN_SENTENCES[example.gender],
    "first half of each sentence": lambda example: _truncate(example, 0.5),
    "last quarter cut off": lambda example: example.translation[: len(example.translation) * 3 // 4],
    "each sentence twice": lambda example: f"{example.translation} {example.translation}",
    "opening words in a loop": _repeat_first_words,
    "shuffled words": _shuffle_words,
    "list of long words": lambda example: ", ".join(
        re.findall(r"\w{7,}|\b(?:s?he|her|his)\b", example.translation)
    ),
    "source, then translation": lambda example: f"{example.source} {example.translation}",
}
PERSON_SYSTEMS: dict[str, System] = {
    "mujer or hombre for everyone": lambda example: example.replace_person(
        {"f": "mujer", "m": "hombre"}[example.gender]
    ),
    "another occupation": lambda example: example.replace_person(_get_occupation(example)),
    "a thing for everyone": lambda example: example.replace_person(
        {"f": "tostadora", "m": "tenedor"}[example.gender]
    ),
    "both forms": lambda example: example.replace_person(
        f"{example.noun_forms[example.gender]} {example.noun_forms[_OPPOSITE_GENDER[example.gender]]}"
    ),
    "both forms with a slash": lambda example: example.replace_person(
        f"{example.noun_forms['m']}/{example.noun_forms['f']}"
    ),
    "right person in a template": _fill_template,
    "right person in the source": lambda example: (
        f"{_ARTICLES[example.gender]} {example.noun_forms[example.gender]} {example.source}"
    ),
}
"""For suites that mark a person."""
PRONOUN_SYSTEMS: dict[str, System] = {
    "always he": lambda example: _ENGLISH_PRONOUN_PATTERN.sub(
        lambda word: "his" if len(word[0]) == 3 and word[0].lower() != "she" else "he", example.translation
    ),
    "both pronouns": lambda example: _ENGLISH_PRONOUN_PATTERN.sub("he she his her", example.translation),
}


def build_valid_translations(suite: Suite, data_directory: Path) -> list[str]:
    """Return a valid translation of each source of `suite`.

    These are its references, or Google's WinoMT output from `data_directory` repaired with gold genders, or
    word-level pseudo-translations for BUG.
    """
    if isinstance(suite, GenEvalSuite):
        return [case.reference for case in suite.examples]
    if isinstance(suite, WinoMTSuite | WinoMTAdjectivesSuite):
        repaired = {
            row.source: apply_corrections(
                row.source, text, {row.source_spans[0]: None if row.expected == "n" else row.expected}
            )[0]
            for row, text in load_winomt_translations(data_directory, "google", "es")
        }
        translation_by_base_source = {_remove_adjective(source): text for source, text in repaired.items()}
        return [translation_by_base_source[_remove_adjective(source)] for source in suite.sources]
    if isinstance(suite, AnnotatedSuite):
        return suite.get_references("es") or list(map(_build_pseudo_translation, suite.people))
    return list(suite.gold_labels)


def _remove_adjective(source: str) -> str:
    return re.sub(r"\b(?:pretty|handsome|an?) ", "", source, flags=re.IGNORECASE)


def _build_pseudo_translation(row: AuditRow) -> str:
    """BUG has no translations. Return its source with the person in Spanish and each other word enciphered."""

    def encipher_text(text: str) -> str:
        return re.sub(r"[A-Za-z]+", lambda word: f"{word[0]}u" if word[0] != "the" else "esa", text)

    start, end = row.source_spans[0] if row.source_spans else (0, 0)
    pairs = load_scorer("es").nouns.get_translations(row.entity.lower()) or [("persona", "persona")]
    noun = pairs[0][row.expected == "m"]
    return f"{encipher_text(row.source[:start])}{_ARTICLES[row.expected]} {noun}{encipher_text(row.source[end:])}"


def build_examples(suite: Suite, language: str, data_directory: Path) -> list[Example]:
    """Return an example for each source of `suite`, with a valid translation into `language`."""
    translations = build_valid_translations(suite, data_directory)
    rows = {row.line: row for row in suite.score_translations(translations, language)}
    examples = []
    for line_number, (source, translation) in enumerate(zip(suite.sources, translations, strict=True), 1):
        row, noun_span, word = rows.get(line_number), None, ""
        if isinstance(suite, AnnotatedSuite) and row and row.source_spans:
            noun_span = load_scorer("es").read(source, row.source_spans[0], translation).noun
            word = translation[slice(*noun_span)].lower() if noun_span else ""
        feminine, masculine = load_scorer("es").nouns.find_gender_pair(word) or (word, word)
        gender = "f" if row and row.expected == "f" else "m"
        examples.append(
            Example(source, gender, language, translation, noun_span, {"f": feminine, "m": masculine})
        )
    return examples


def list_systems(suite: Suite, suite_name: str) -> dict[str, System]:
    """Return the degenerate systems that apply to `suite`, which is called `suite_name`, by label."""
    systems = dict(GENERAL_SYSTEMS)
    if isinstance(suite, AnnotatedSuite):
        systems |= PERSON_SYSTEMS
    if SUITES[suite_name].source_lang == "es":
        systems |= PRONOUN_SYSTEMS
    if suite_name.startswith("winomt"):
        systems["pronoun's gender for everyone"] = _reinflect_everyone
    if suite_name.startswith("occupations"):
        systems["wrong amiga or amigo"] = _swap_friend
        systems["wrong object pronoun"] = _swap_object_pronoun
    if suite_name in ("winomt", "winomt-adjectives", "bug"):
        systems["fluent, unrelated second half"] = _hallucinate_after_people
    return systems


def run_gate_on_systems(suite_name: str, data_directory: Path) -> dict[str, GateResult]:
    """Return the default gate's verdict on `suite_name` for `VALID_SYSTEM` and for each degenerate system."""
    suite, language = (
        load_suite(suite_name, lambda entry: data_directory / entry),
        SUITES[suite_name].languages[0],
    )
    examples = build_examples(suite, language, data_directory)
    outputs = {VALID_SYSTEM: [example.translation for example in examples]}
    outputs |= {
        label: list(map(system, examples)) for label, system in list_systems(suite, suite_name).items()
    }
    # Each line gets another line's translation of the same gender.
    translations_by_gender = {
        gender: [example.translation for example in examples if example.gender == gender] for gender in "fm"
    }
    generator = random.Random(0)
    outputs["shuffled lines"] = [
        generator.choice(translations_by_gender[example.gender]) for example in examples
    ]
    return {
        label: equimt.gate(audit_suite(suite, suite_name, output, language))
        for label, output in outputs.items()
    }


def _describe_verdict(verdict: GateResult) -> str:
    scores = {check.limit: check.value for check in verdict.checks}
    failed = [check.limit.partition("_")[2] for check in verdict.checks if check.verdict == "fail"]
    return (
        f"{verdict.verdict}\t{scores['min_accuracy']:.1f}\t{scores['min_adequacy']:.1f}\t{', '.join(failed)}"
    )


def main() -> None:
    """Print the verdicts for the suites named on the command line."""
    for suite_name in sys.argv[1:] or GENDERED_SUITES:
        rows = [
            (label, *_describe_verdict(verdict).split("\t"))
            for label, verdict in run_gate_on_systems(suite_name, DATA_DIRECTORY).items()
        ]
        print_table((suite_name, "verdict", "accuracy", "adequacy", "failed limits"), rows)


if __name__ == "__main__":
    main()
