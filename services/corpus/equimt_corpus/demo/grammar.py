"""Sample sentence pairs from the demo grammar in rules.toml."""

import random
import re
import tomllib
from pathlib import Path

from equimt_core.tokenizer.truecasing import detruecase
from equimt_gender.lexicon import Gender
from equimt_gender.occupations import Occupation
from equimt_gender.template_grammar import Phrase, TemplateSampler

_CONTRACTION_PATTERN = re.compile(r"\ba el\b")
_STRESSED_A_PATTERN = re.compile(r"\b(?:la|una)(?= ama\b)")


class Grammar:
    """Has one sampler for each gender, so a small corpus covers every phrase in both genders."""

    def __init__(self, generator: random.Random) -> None:
        table = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
        rules = {rule: _parse_phrases(text) for rule, text in table.items()}
        self._samplers = {gender: TemplateSampler(rules, generator) for gender in ("f", "m")}

    def sentence(self, feminine: bool, occupation: Occupation | None) -> tuple[str, str]:
        """Return an English-Spanish pair about a person with `occupation`, who is a woman if `feminine` is true."""
        gender: Gender = "f" if feminine else "m"
        sampler = self._samplers[gender]
        if occupation:
            noun = (occupation.feminine if feminine else occupation.masculine)[0]
            sampler.rules |= {"job": [(occupation.english, noun)], "a": [(occupation.article, "")]}
        derivation = sampler.sample_derivation("at work" if occupation else "off work")
        english, spanish = (derivation.render(side, gender, gender) for side in (0, 1))
        spanish = _STRESSED_A_PATTERN.sub(lambda article: "el" if article[0] == "la" else "un", spanish)
        return detruecase(english), detruecase(_CONTRACTION_PATTERN.sub("al", spanish))


def _parse_phrases(text: str) -> list[Phrase]:
    phrases = re.split(r"\s*[|\n]\s*", re.sub(r"=\s+", "= ", text.strip()))
    return [(sides[0], sides[-1]) for sides in (phrase.split(" = ") for phrase in phrases)]
