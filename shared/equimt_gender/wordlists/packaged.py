"""The model-labelled word lists for debiasing methods and bias metrics."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from equimt_core.errors import InputError

LANGUAGES = ("en", "es")
RESOURCES = ("equimt_gender.wordlists:*.toml",)
"""The `resources` value for a stage that depends on these lists."""

WordList = tuple[str, ...]
WordPairs = tuple[tuple[str, str], ...]
"""Each pair is (female, male)."""


@dataclass(frozen=True)
class WordLists:
    """The gendered and neutral word lists of one language. The field names are the keys of its TOML file."""

    definitional: WordPairs = ()
    """The pairs that define the gender direction."""
    equalize: WordPairs = ()
    """The pairs that are made equidistant from every neutral word. They include the definitional pairs."""
    female: WordList = ()
    male: WordList = ()
    """Seed words, which are gendered by definition. They include the words of the pairs."""
    specific: WordList = ()
    """All gender-specific words except first names. Debiasing does not neutralize them."""
    female_names: WordList = ()
    male_names: WordList = ()
    occupations: WordList = ()
    """Gender-neutral occupation nouns."""
    people: WordList = ()
    """Other gender-neutral person nouns."""
    occupation_pairs: WordPairs = ()
    """Occupations with a form for each gender."""
    feminine_nouns: WordList = ()
    masculine_nouns: WordList = ()
    """Inanimate nouns, which have only grammatical gender."""

    @property
    def first_names(self) -> WordList:
        return self.female_names + self.male_names

    @property
    def gendered_words(self) -> WordList:
        """The gender-specific words and those of every pair."""
        return self.specific + tuple(word for pair in self.equalize + self.occupation_pairs for word in pair)


@cache
def load_word_lists(lang: str) -> WordLists:
    """Return the packaged word lists for `lang`. Raise InputError if there are none."""
    if lang not in LANGUAGES:
        raise InputError(f"no word lists for language {lang!r}; choose from {', '.join(LANGUAGES)}")
    table = tomllib.loads((files(__name__) / f"{lang}.toml").read_text(encoding="utf-8"))
    lists: dict[str, Any] = {
        name: tuple(tuple(entry.split("/")) if "/" in entry else entry for entry in text.split())
        for name, text in table.items()
    }
    lists["equalize"] = lists["definitional"] + lists["equalize"]
    female, male = zip(*lists["equalize"], strict=True)
    lists["female"] = female + lists["female"]
    lists["male"] = male + lists["male"]
    return WordLists(**lists, specific=lists["female"] + lists["male"])
