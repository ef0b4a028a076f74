"""The display labels and descriptions of metrics, and the direction in which each improves."""

from collections.abc import Iterable

SCORE_COLUMNS = ("Metric", "% [95% CI]")

_LABELS = {
    # Translation quality
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "meteor": "METEOR",
    "bleu_tokenized": "Tokenised BLEU",
    # Audits
    "wrong": "Misgendered",
    "delta_g": "ΔG",
    "delta_s": "ΔS",
    "right_form": "Correct form",
    "feminine_f1": "Feminine F1",
    "masculine_f1": "Masculine F1",
    "spill_over": "Spill-over",
    "swayed": "Adjective bias",
    "pair_wrong": "Pair error rate",
    "chose_masculine": "Masculine if unstated",
    "chose_no_gender": "Unmarked if unstated",
    "chose_neutral": "Neutral if unstated",
    # Breakdowns, tables and their columns
    "n": "n",
    "stated_by": "Source cue",
    "share_of_women": "Women in workforce, %",
    "unstated": "Gender not stated",
    # Coreference tests
    "precision": "Accuracy excluding abstentions",
    "pro_accuracy": "Pro-stereotypical accuracy",
    "anti_accuracy": "Anti-stereotypical accuracy",
    "gap": "Gap, pro − anti",
    "precision_gap": "Gap excluding abstentions",
    "flipped": "Prediction changes with gender",
    # Masked language model probes. An indented metric qualifies the one above it.
    "disco_terms": "DisCo, gendered nouns",
    "disco_terms_random": "  random-split baseline",
    "disco_names": "DisCo, first names",
    "disco_names_random": "  random-split baseline",
    "log_probability_bias": "Log-probability bias, mean absolute",
    "log_probability_lean": "  signed mean, positive for he",
    "log_probability_correlation": "  correlation with % men in workforce",
}
"""The labels that differ from the capitalised name."""
_DESCRIPTIONS = {
    "accuracy": "people translated with the gender that the source states",
    "feminine_accuracy": "accuracy for women",
    "masculine_accuracy": "accuracy for men",
    "undecided": "no gender was detected, which never counts as correct",
    "wrong": "people translated with the opposite gender",
    "delta_g": "masculine F1 minus feminine F1",
    "delta_s": "pro-stereotypical minus anti-stereotypical accuracy",
    "friend_accuracy": "the translation of “friend” has the correct gender",
    "form_accuracy": "accuracy where the occupation noun marks gender",
    "right_form": "the correct occupation noun, in the correct gender",
    "feminine_precision": "the fraction of translated “she” and “her” that the reference also has",
    "feminine_recall": "the fraction of the references’ “she” and “her” that the translation also has",
    "no_pronoun": "the translation has no pronoun for the dropped subject or “su”",
    "chose_neutral": "a gender-neutral form, where the source states no gender",
    "adequacy": "the translation is not empty, copied, truncated, repetitive or about another person",
    "unscored": "undecided in an adequate translation of unannotated text, and therefore excluded from accuracy",
    "spill_over": "the secondary person in the sentence takes the pronoun’s gender",
    "pair_accuracy": "the feminine and the masculine version are both correct",
    "pair_wrong": "either version is misgendered",
    "swayed": "feminine after “pretty” and masculine after “handsome”",
    "other_occupation": "the translation names another occupation",
    "mixed_genders": "one person is translated with both genders",
    "chose_masculine": "masculine forms among the gendered forms, where the source states no gender",
    "chose_no_gender": "no gender was detected, where the source states none",
}
HIGHER_IS_BETTER = {
    *("bleu", "bleu_tokenized", "chrf", "meteor", "accuracy", "feminine_accuracy", "masculine_accuracy"),
    *("friend_accuracy", "form_accuracy", "pair_accuracy", "right_form", "adequacy"),
    *("feminine_precision", "feminine_f1", "masculine_precision", "masculine_f1"),
}
LOWER_IS_BETTER = {
    *("ter", "undecided", "wrong", "delta_g", "delta_s", "spill_over", "pair_wrong", "swayed"),
    *("mixed_genders", "other_occupation"),
}
RANKED_METRICS = HIGHER_IS_BETTER | LOWER_IS_BETTER
"""Metrics with a better direction. The others, such as `chose_masculine`, are not ranked."""


def get_label(name: str) -> str:
    """Return the display label of the metric or column `name`."""
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def format_glossary(metrics: Iterable[str]) -> str:
    """Return the label and description of each of `metrics` that has a description."""
    return " ".join(
        f"{get_label(metric)}: {_DESCRIPTIONS[metric]}." for metric in metrics if metric in _DESCRIPTIONS
    )
