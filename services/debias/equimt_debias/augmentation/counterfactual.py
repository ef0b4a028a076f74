"""Generate the counterfactual of a sentence pair by swapping the gender of the people in it."""

import re
from typing import Literal
from unicodedata import normalize

from equimt_core.parallel.reader import Pair
from equimt_debias.settings import AugmentSettings
from equimt_gender.edits import apply_edits
from equimt_gender.english.rewriting.gender_swap import SwapSkipReason, swap_genders
from equimt_gender.english.word_classes import FIRST_NAMES
from equimt_gender.spanish.reinflection import reinflect

SkipReason = SwapSkipReason | Literal["too_long", "name_not_in_target", "target_grammar"]

_MAX_CHARACTERS = 1000
"""The limit for each side. Longer lines are paragraphs, on which the rules are slow and unreliable."""
_NAME_PATTERN = re.compile(r"(?:\b([eu]) )?\b([^\W\d_a-zà-ÿ]\w+)")
_CONJUNCTIONS = {None: "", "e": "y ", "u": "o "}
"""Spanish uses "e" before Inés and "u" before Óscar. The replacement names take "y" and "o"."""


def generate_counterfactual(source: str, target: str, settings: AugmentSettings) -> Pair | SkipReason:
    """Return the gender-swapped pair for `source` and `target`, or the reason for skipping it.

    If `settings.target` is `translate`, the target of the new pair is empty.
    """
    if max(len(source), len(target)) > _MAX_CHARACTERS:
        return "too_long"
    source, target = normalize("NFC", source), normalize("NFC", target)
    swap = swap_genders(source, settings.names)
    if isinstance(swap, str):
        return swap
    if settings.target == "translate":
        return swap.text, ""
    name_replacements = (
        _map_names_to_target(swap.name_replacements, source, target) if swap.name_replacements else {}
    )
    if name_replacements is None:
        return "name_not_in_target"
    genders = dict(swap.genders)
    for noun, original_gender in swap.possible_referents:
        # If the Spanish noun already has the pronoun's gender, swapping both is correct for any antecedent.
        agreement_edits = reinflect(source, target, {noun: original_gender})
        if agreement_edits is None:
            return "target_grammar"
        if not agreement_edits:
            genders[noun] = "f" if original_gender == "m" else "m"
    edits = reinflect(source, target, genders)
    if edits is None:
        return "target_grammar"

    def replace_name(match: re.Match[str]) -> str:
        return (
            _CONJUNCTIONS[match[1]] + name_replacements[match[2]]
            if match[2] in name_replacements
            else match[0]
        )

    target = apply_edits(target, edits)
    return swap.text, _NAME_PATTERN.sub(replace_name, target) if name_replacements else target


def _map_names_to_target(replacements: dict[str, str], source: str, target: str) -> dict[str, str] | None:
    """Return `replacements` keyed by the spelling of each name in `target`, or None if one is ambiguous.

    A name matches itself or the only other name of the same kind in `target` (Mary, María).
    """
    target_names = {name for _, name in _NAME_PATTERN.findall(target)}
    target_only_names = target_names.difference(name for _, name in _NAME_PATTERN.findall(source))
    target_replacements = {}
    for old_name, new_name in replacements.items():
        kind = FIRST_NAMES.get(old_name.lower())
        matches = (
            [old_name]
            if old_name in target_names
            else [name for name in target_only_names if kind and FIRST_NAMES.get(name.lower()) == kind]
        )
        if len(matches) != 1 or matches[0] in target_replacements:
            return None
        target_replacements[matches[0]] = new_name
    return target_replacements
