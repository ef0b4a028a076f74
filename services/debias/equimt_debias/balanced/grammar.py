"""Sample sentence pairs in both genders from the templates in shapes.txt and phrases.txt.

`rule:` starts a list of phrases with English, Spanish, French and German columns. A single column applies to
all four, and `=` repeats the English. A phrase listed twice is sampled twice as often.
`equimt_gender.template_grammar` defines the phrase syntax, and `inflect_german` the slot features.
"""

import random
import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from equimt_core.parallel.reader import Pair
from equimt_core.tokenizer.tags import remove_tags
from equimt_debias.balanced.surface_forms import apply_surface_rules, inflect_german
from equimt_gender.lexicon import Gender
from equimt_gender.template_grammar import Derivation, TemplateSampler

_COLUMN_BY_LANGUAGE = {"es": 1, "fr": 2, "de": 3}
_PERSON_NOUN_PATTERN = re.compile(r"\*\[?([\w-]+)(?:/([\w-]+))?")


class TemplateGrammar:
    """The templates for `lang`, without the phrases that contain `excluded_nouns`, and with `extra_rules`."""

    def __init__(
        self, lang: str, extra_rules: Mapping[str, list[Pair]], excluded_nouns: Container[str], seed: int
    ) -> None:
        self._lang = lang
        self._generator = random.Random(seed)
        rules: dict[str, list[Pair]] = {}
        for rule, phrase in _read_rules(_COLUMN_BY_LANGUAGE[lang]):
            phrases = rules.setdefault(rule, [])
            nouns = (noun for pair in _PERSON_NOUN_PATTERN.findall(phrase[0]) for noun in pair)
            if not any(noun in excluded_nouns for noun in nouns):
                phrases.append(phrase)
        self._sampler = TemplateSampler({**rules, **extra_rules}, self._generator)

    def generate_gender_pair(self, rule: str) -> tuple[Pair, Pair]:
        """Return a tagged sentence pair sampled from `rule`, and the same pair with all genders swapped."""
        derivation = self._sampler.sample_derivation(rule)
        has_same_gender = self._generator.random() < 0.5
        feminine_pair = self._render_pair(derivation, "f", "f" if has_same_gender else "m")
        return feminine_pair, self._render_pair(derivation, "m", "m" if has_same_gender else "f")

    def _render_pair(self, derivation: Derivation, gender: Gender, other_gender: Gender) -> Pair:
        source, target = (derivation.render(side, gender, other_gender, inflect_german) for side in (0, 1))
        return apply_surface_rules(source, "en"), apply_surface_rules(remove_tags(target), self._lang)


def _read_rules(column: int) -> Iterator[tuple[str, Pair]]:
    rule = ""
    for name in ("shapes.txt", "phrases.txt"):
        for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
            if line.endswith(":"):
                rule = line.removesuffix(":")
            elif line and not line.startswith("#"):
                english, *translations = line.split(" | ")
                target = translations[column - 1] if translations else "="
                yield rule, (english, english if target == "=" else target)
