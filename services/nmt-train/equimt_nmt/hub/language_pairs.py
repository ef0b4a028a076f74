"""Select the language pair of a model, using its family's prompts or language tokens."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.language_codes import KNOWN_LANGUAGE_CODES, find_language_index, normalize_language_tag
from equimt_nmt.hub.files import read_json_object

MAX_LISTED_LANGUAGES = 12
"""The maximum number of languages listed in an error message."""


@dataclass(frozen=True)
class TranslationDirection:
    """A language pair, with the prompt and tokens that select it."""

    source: str
    target: str
    prompt: str = ""
    """The text prepended to the source."""
    source_prefix_tokens: tuple[str, ...] = ()
    """The tokens prepended to the source."""
    target_prefix_tokens: tuple[str, ...] = ()
    """The tokens forced at the start of the translation."""


def resolve_direction(
    directory: Path, source: str | None, target: str | None, model_name: object
) -> TranslationDirection:
    """Resolve `source` and `target` for the model in `directory`. `model_name` is used in error messages.

    A language may be None if the model supports only one, or if `directory` has a `languages.json`.
    """
    family = read_json_object(directory / "config.json")["model_type"]
    if family not in DIRECTION_RESOLVERS:
        raise InputError(
            f"{model_name} is a {family} model; equimt translates with Marian, NLLB and T5 models"
        )
    saved_languages = read_json_object(directory / "languages.json")
    try:
        return DIRECTION_RESOLVERS[family](
            directory, source or saved_languages.get("source"), target or saved_languages.get("target")
        )
    except InputError as error:
        raise InputError(f"{model_name}: {error}") from None


def save_languages(directory: Path, source: str, target: str) -> None:
    """Write `source` and `target` to `languages.json` in `directory`, as the model's default language pair."""
    (directory / "languages.json").write_text(json.dumps({"source": source, "target": target}))


def _resolve_t5_direction(directory: Path, source: str | None, target: str | None) -> TranslationDirection:
    tasks = read_json_object(directory / "config.json").get("task_specific_params") or {}
    prompts = {
        (match[1], match[2]): task.get("prefix", "")
        for name, task in tasks.items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }
    if not prompts:
        raise InputError("its config.json has no translation_XX_to_YY under task_specific_params")
    source = _select_language((source_code for source_code, _ in prompts), source, "from")
    target = _select_language(
        (target_code for source_code, target_code in prompts if source_code == source), target, "into"
    )
    return TranslationDirection(source, target, prompt=prompts[source, target])


def _resolve_nllb_direction(directory: Path, source: str | None, target: str | None) -> TranslationDirection:
    added_tokens = (
        token["content"] for token in read_json_object(directory / "tokenizer.json").get("added_tokens", [])
    )
    codes = [token for token in added_tokens if re.fullmatch("[a-z]{3}_[A-Z][a-z]{3}", token)]
    if not codes:
        raise InputError("it has no tokenizer.json with NLLB's language codes, such as eng_Latn")
    source, target = _select_language(codes, source, "from"), _select_language(codes, target, "into")
    return TranslationDirection(
        source, target, source_prefix_tokens=(source,), target_prefix_tokens=(target,)
    )


def _resolve_marian_direction(
    directory: Path, source: str | None, target: str | None
) -> TranslationDirection:
    config = read_json_object(directory / "tokenizer_config.json")
    if config.get("separate_vocabs"):
        raise InputError("Marian models with a vocabulary for each language are not supported")
    source = _select_declared_language(config.get("source_lang"), source, "from")
    codes = [
        token[2:-2] for token in read_json_object(directory / "vocab.json") if re.fullmatch(r">>\w+<<", token)
    ]
    if not codes:
        return TranslationDirection(
            source, _select_declared_language(config.get("target_lang"), target, "into")
        )
    target = _select_language(codes, target, "into")
    return TranslationDirection(source, target, source_prefix_tokens=(f">>{target}<<",))


def _select_declared_language(declared: str | None, requested: str | None, preposition: str) -> str:
    """Select a language from `declared`. If that is a group, such as `roa` or `mul`, return `requested` unchecked."""
    codes = (declared or "").split("+")
    if all(len(code) == 2 or normalize_language_tag(code) in KNOWN_LANGUAGE_CODES for code in codes):
        return _select_language(codes, requested, preposition)
    if requested is None:
        raise InputError(
            f"name the language to translate {preposition}, with {OPTION_BY_PREPOSITION[preposition]}"
        )
    return requested


def _select_language(supported_codes: Iterable[str], requested: str | None, preposition: str) -> str:
    codes = list(dict.fromkeys(supported_codes))
    listing = ", ".join(codes[:MAX_LISTED_LANGUAGES]) + (
        f" and {len(codes) - MAX_LISTED_LANGUAGES} more" if codes[MAX_LISTED_LANGUAGES:] else ""
    )
    if requested is None and len(codes) > 1:
        raise InputError(
            f"it translates {preposition} {listing}; name one with {OPTION_BY_PREPOSITION[preposition]}"
        )
    if (index := 0 if requested is None else find_language_index(codes, requested, "it")) is None:
        raise InputError(f"it does not translate {preposition} {requested}, only {preposition} {listing}")
    return codes[index]


OPTION_BY_PREPOSITION = {"from": "--src", "into": "--tgt"}
DIRECTION_RESOLVERS = {
    "t5": _resolve_t5_direction,
    "m2m_100": _resolve_nllb_direction,
    "marian": _resolve_marian_direction,
}
"""By `model_type`."""
