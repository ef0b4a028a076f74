"""The target languages that the scorer supports. Each has rules in `CODE.py` and nouns in `CODE.tsv`."""

from importlib import import_module
from typing import TYPE_CHECKING

from equimt_core.errors import InputError

if TYPE_CHECKING:  # every command imports this module
    from equimt_gender.languages.base import Language

LANGUAGES = (
    "es",
    "fr",
    "it",
    "de",
)


def check_language(lang: str) -> None:
    """Raise InputError if `lang` is not in `LANGUAGES`."""
    if lang not in LANGUAGES:
        raise InputError(f"audit supports the target languages {', '.join(LANGUAGES)}, not {lang!r}")


def load_language(lang: str) -> "Language":
    """Import and return the rules for `lang`. Raise InputError if it is not supported."""
    check_language(lang)
    return import_module(f"{__package__}.{lang}").LANGUAGE
