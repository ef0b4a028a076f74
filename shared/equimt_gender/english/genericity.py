"""Detect generic nouns, which denote any holder of a role, so that a pronoun for one states no gender."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.syntax import Sentence
from equimt_gender.lexicon import parse_word_set

_QUANTIFIERS = parse_word_set("any each every no whichever")
_QUANTIFYING_PRONOUNS = parse_word_set("anybody anyone everybody everyone nobody whoever")
_SPECIFIC_DETERMINERS = parse_word_set("my our his her")
_RULE_MARKERS = parse_word_set("can cannot may must shall should if unless once when whenever where whether")
_PAST_AUXILIARIES = parse_word_set("was were had did wasn weren hadn didn could couldn")
_NON_PAST_VERBS = en.FUNCTION_WORDS | (en.BASE_FORM_VERBS - {"said"}) | {"says"}
_PRESENT_VERBS = parse_word_set("is are am be been being has have get gets become becomes remain remains")


def may_be_generic(sentence: Sentence, noun: Mention) -> bool:
    """Return whether `noun` is quantified, or is a non-specific noun in a sentence that reports no past event.

    True for "every developer has her own sandbox", "the cashier greets the customer and thanks her" and
    "ask the user to enter her code". False for "the cashier greeted the customer" and "my doctor is here".
    """
    if noun.kind != "noun" or noun.gender or noun.plural or noun.lemma in en.COURTESY_TITLES:
        return False
    determiner = sentence.get_first_word(noun)
    if determiner in _QUANTIFIERS:
        return True
    return determiner not in _SPECIFIC_DETERMINERS and not reports_past_event(sentence, noun)


def follows_quantifier(sentence: Sentence, pronoun: Mention) -> bool:
    """Return whether `pronoun` follows a quantifying pronoun in a `sentence` that states a rule.

    An example is "Anyone can join if she is registered".
    """
    start, _ = sentence.get_bounds(pronoun.first_index)
    earlier_words = sentence.tokens.get_words(start, pronoun.first_index)
    return not (_QUANTIFYING_PRONOUNS.isdisjoint(earlier_words) or _RULE_MARKERS.isdisjoint(earlier_words))


def states_rule(sentence: Sentence, noun: Mention) -> bool:
    """Return whether the sentence of `noun` has a modal verb or a condition, or `noun` is not definite."""
    start, end = sentence.get_bounds(noun.first_index)
    return sentence.get_first_word(noun) != "the" or not _RULE_MARKERS.isdisjoint(
        sentence.tokens.get_words(start, end)
    )


def has_episodic_verb(sentence: Sentence, noun: Mention) -> bool:
    """Return whether `noun` has an episodic verb in `sentence`: "is washing" or "has hurt", but not "identifies"."""
    tokens = sentence.tokens
    verb_index = sentence.find_next_non_adverb(noun.last_index)
    _, end = sentence.get_bounds(noun.first_index)
    if "to" in tokens.get_words(verb_index, end):  # an obligation: "is required to identify herself"
        return False
    complement = sentence.get_next_non_adverb(verb_index)
    is_passive = en.is_verb(complement) and not complement.endswith("ing")  # "is logged in as herself"
    return tokens.get_word(verb_index) == "has" or (tokens.get_word(verb_index) == "is" and not is_passive)


def reports_past_event(sentence: Sentence, mention: Mention) -> bool:
    """Return whether the sentence of `mention` has a verb in the past tense and does not open with a condition."""
    start, end = sentence.get_bounds(mention.first_index)
    if sentence.tokens.get_word(start) in ("if", "unless", "should"):
        return False
    words = sentence.tokens.get_words(start, end)
    return not _PAST_AUXILIARIES.isdisjoint(words) or any(
        _is_finite_past_form(sentence, index)
        for index, word in enumerate(words, start)
        if word not in _NON_PAST_VERBS and en.is_verb(word)
    )


def _is_finite_past_form(sentence: Sentence, index: int) -> bool:
    """Return whether the past form at `index` is a finite verb, and not a participle as in "is logged in"."""
    tokens = sentence.tokens
    previous_index = sentence.find_previous_non_adverb(index)
    if tokens.get_word(previous_index).endswith("self") and previous_index - 1 in sentence.mention_by_end:
        previous_index -= 1  # an intensive pronoun: "the author herself signed"
    subject = sentence.mention_by_end.get(previous_index)
    if subject is not None:
        return subject in sentence.subjects and (tokens.get_next_word(index) != "by")
    if tokens.get_word(previous_index) in ("i", "we", "they", "who"):
        return True
    is_coordinated = tokens.get_word(previous_index) in ("and", "but")
    has_object = (
        tokens.get_next_word(index) in en.DETERMINERS or tokens.get_next_word(index) in en.GENDERED_PRONOUNS
    )
    auxiliary_range = tokens.get_words(index - 6 if is_coordinated else previous_index, index)
    return (is_coordinated or has_object) and _PRESENT_VERBS.isdisjoint(auxiliary_range)
