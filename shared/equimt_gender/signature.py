"""Identify the gender rules by an explicit version and their data files, independently of source text."""

from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

_PACKAGE_DIRECTORY = Path(__file__).parent
_COMMON_PATTERNS = (
    "lexicons/rules-version.txt",
    "lexicons/en*.tsv",
    "lexicons/occupations.tsv",
    "lexicons/related-nouns.tsv",
    "languages/es.tsv",  # also the list of English person nouns
)


def list_rule_resources(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the resources of a stage that runs the rules for the language `settings["lang"]`.

    A stage without that setting, or for a language without rules, reads Spanish or only English.
    """
    lang = settings.get("lang", "es").partition("-")[0]
    if not (_PACKAGE_DIRECTORY / "languages" / f"{lang}.tsv").exists():
        lang = "es"
    return tuple(
        f"equimt_gender:{pattern}" for pattern in dict.fromkeys((*_COMMON_PATTERNS, f"*/{lang}*.tsv"))
    )


@cache
def compute_rules_digest(lang: str) -> str:
    """Return a short hash of the rules' version and of the data files that the rules for `lang` read."""
    patterns = (resource.partition(":")[2] for resource in list_rule_resources({"lang": lang}))
    files = sorted({file for pattern in patterns for file in _PACKAGE_DIRECTORY.glob(pattern)})
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
