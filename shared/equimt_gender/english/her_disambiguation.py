"""Distinguish the possessive "her" ("took her advice") from the object pronoun ("gave her advice")."""

import re

from equimt_gender.english import word_classes as en
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens

_UNPOSSESSABLE_WORDS = parse_word_set("""
    something anything everything nothing someone anyone everyone enough lots plenty much half alone
    downstairs upstairs abroad aside goodbye goodnight hello regarding concerning
    anymore anyway anytime forever tonight wherever whatever whoever whenever till apart alive asleep awake
    ahead overnight
""")
_TIME_NOUNS = parse_word_set("night week weekend month year time times spring summer autumn winter")
_TIME_MODIFIERS = parse_word_set("last next several many three four five")
_BACK_OR_HOME_VERBS = en.build_verb_forms(
    "bring call drive email escort follow invite kiss phone ring send take text walk want welcome write",
    "brought drove get got paid pay rang sent took wrote",
)
"""After these verbs, "back" and "home" are particles: "called her back"."""
# These verbs require a recipient, so "her" is the indirect object unless another one follows.
_RECIPIENT_VERBS = en.build_verb_forms("ask give hand lend owe wish", "gave given lent")
_POSSESSED_OBJECT_WORDS = parse_word_set("""
    age all address approval attention best blessing consent first last life name opinion own resignation speech
    views word
""")
_RESULTATIVE_VERBS = en.build_verb_forms(
    "call consider drive find keep leave make think", "drove found kept left made thought"
)
_OBJECT_STARTERS = en.OBJECT_STARTERS - parse_word_set("each every this")
_MAX_OBJECT_LENGTH = 4
_POSSESSABLE_FUNCTION_WORDS = parse_word_set("will past might being")
_PRENOMINAL_ADVERBS = parse_word_set("now often almost later sometimes still once")
_TWO_WORD_ADVERBIALS = parse_word_set(
    "right_away right_now right_off right_then right_there right_here face_to one_of"
)
_PERCEPTION_VERBS = en.build_verb_forms("catch find hear notice see watch", "caught found heard saw seen")
_CONTINUATION_VERBS = en.build_verb_forms("keep leave", "kept left")
_NOUNS_IN_ING = parse_word_set("""
    belongings building calling clothing darling drawing earring evening feeling footing meaning meeting morning opening
    painting ring sibling training understanding wedding writing
""")
_NAMING_VERBS = en.build_verb_forms("appoint call crown elect name nickname")
_COST_VERBS = en.build_verb_forms("charge cost earn fine take", "took")
_NUMERALS = parse_word_set("one two three four five six ten twenty thirty several many")
_TIME_UNITS = parse_word_set("second seconds minute minutes hour hours day days weeks months years")
_FREQUENCY_WORDS = parse_word_set(
    "morning afternoon evening monday tuesday wednesday thursday friday saturday sunday other few two"
)
_PARTICLES = parse_word_set("up away back over in")
_ADJECTIVE_PATTERN = re.compile(r"\w{3,}(?:able|ible|less|ous|ful)")


def is_possessive_her(tokens: Tokens, index: int) -> bool:
    """Return whether the "her" at `index` of `tokens` is a possessive determiner."""
    verb, next_word = tokens.get_previous_word(index), tokens.get_next_word(index)
    if not next_word[:1].isalnum() or next_word in _UNPOSSESSABLE_WORDS:
        return False
    if next_word == "own" or _follows_preposition_given(tokens, index):
        return True
    if _precedes_adverbial(tokens, index):
        return False
    if next_word in ("back", "home"):
        return verb not in _BACK_OR_HOME_VERBS
    if (is_possessive := _classify_before_closed_class_word(tokens, index)) is not None:
        return is_possessive
    if next_word in _TIME_MODIFIERS and tokens.get_next_word(index, 2) in _TIME_NOUNS:
        return verb in ("in", "during", "of", "spent")
    return not (
        is_complement_start(tokens, verb, index + 1) or _is_object_complement(tokens, verb, index + 1)
    )


def _follows_preposition_given(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` follows the preposition "given".

    This matches "Given her record".
    """
    return tokens.get_previous_word(index) == "given" and not tokens.get_previous_word(index, 2).isalpha()


def _precedes_adverbial(tokens: Tokens, index: int) -> bool:
    """Return whether an adverbial follows the token at `index`.

    This matches "met her two days ago", "called her right away" and "know her better".
    """
    next_word, second_word = tokens.get_next_word(index), tokens.get_next_word(index, 2)
    return (
        (second_word in _TIME_UNITS and tokens.get_next_word(index, 3) in ("ago", "later", "earlier"))
        or f"{next_word}_{second_word}" in _TWO_WORD_ADVERBIALS
        or (next_word in ("hard", "better") and not en.is_content_word(second_word))
    )


def _classify_before_closed_class_word(tokens: Tokens, index: int) -> bool | None:
    """Return whether "her" is possessive before a function word or an adverb, or None before any other word."""
    verb, next_word = tokens.get_previous_word(index), tokens.get_next_word(index)
    second_word, third_word = tokens.get_next_word(index, 2), tokens.get_next_word(index, 3)
    if next_word in ("first", "then", "very", "every"):
        return _continues_noun_phrase(next_word, second_word, third_word)
    if next_word in _PRENOMINAL_ADVERBS and verb in en.PREPOSITIONS:  # "in her now famous speech"
        return _may_be_adjective(second_word)
    if next_word in en.FUNCTION_WORDS:
        return _is_possessed_function_word(verb, next_word, second_word)
    if en.is_adverb(next_word) or next_word in ("more", "less", "most"):
        ends_in_adverb = second_word.endswith("ly") and not en.is_content_word(third_word)
        return en.is_content_word(second_word) and not ends_in_adverb
    return None


def _continues_noun_phrase(modifier: str, second_word: str, third_word: str) -> bool:
    """Return whether `modifier` and the words after it form a noun phrase.

    This matches "her first job" and "her every move", but not "like her very much" or "see her every day".
    """
    if not en.is_content_word(second_word):
        return False
    if modifier == "every":
        return not (
            second_word in _TIME_NOUNS or second_word in _TIME_UNITS or second_word in _FREQUENCY_WORDS
        )
    return modifier != "very" or en.is_content_word(third_word)


def _may_be_adjective(word: str) -> bool:
    return (
        en.is_content_word(word)
        and not en.may_be_verb(word)
        and word not in ("more", "less", "longer", "later")
    )


def _is_possessed_function_word(verb: str, word: str, next_word: str) -> bool:
    """Return whether the function word `word` is used as a possessed noun.

    This matches "against her will" and "all her might", but not "a gift for her will be".
    """
    if word not in _POSSESSABLE_FUNCTION_WORDS or en.is_content_word(next_word):
        return False
    if next_word in ("be", "have", "not") or en.is_adverb(next_word):
        return False
    return verb in en.PREPOSITIONS or verb == "all" or (word == "will" and verb not in en.FUNCTION_WORDS)


def _is_object_complement(tokens: Tokens, verb: str, index: int) -> bool:
    """Return whether an object complement of `verb` starts at `index`.

    This matches "saw her dancing", "elected her president", "called her Ana" and "took her two hours".
    """
    word, next_word = tokens.get_word(index), tokens.get_next_word(index)
    if word.endswith("ing") and word not in _NOUNS_IN_ING:
        return _is_participle_complement(verb, next_word)
    if verb in _COST_VERBS and (word.isdigit() or word in _NUMERALS):
        return next_word in _TIME_UNITS or next_word in ("dollars", "euros", "pounds")
    if verb in _NAMING_VERBS:
        return _is_name_or_office(verb, word, next_word)
    if verb in ("have", "has", "had"):  # "had her fix it"
        has_object = next_word in _OBJECT_STARTERS or next_word == "it"
        return word in en.BASE_FORM_VERBS and word not in en.VERB_NOUN_HOMOGRAPHS and has_object
    is_adjective = _ADJECTIVE_PATTERN.fullmatch(word) is not None
    return verb in _RESULTATIVE_VERBS and is_adjective and not en.is_content_word(next_word)


def _is_participle_complement(verb: str, next_word: str) -> bool:
    """Return whether the participle between "her" and `next_word` is a complement of `verb`.

    Examples are "saw her dancing" and "kept her working hard".
    """
    ends_phrase = (
        not en.is_content_word(next_word) or next_word in ("home", "hard") or en.is_adverb(next_word)
    )
    return ends_phrase and (verb in _PERCEPTION_VERBS or verb in _CONTINUATION_VERBS)


def _is_name_or_office(verb: str, word: str, next_word: str) -> bool:
    """Return whether `word` is a name or an office that the naming `verb` assigns.

    This matches "called her Ana" and "elected her president", but not "called her lawyer".
    """
    if en.is_content_word(next_word) or next_word == "'":
        return False
    is_office = word in en.PERSON_NOUNS and word not in en.GENDERED_NOUNS and not verb.startswith("call")
    return is_office or word in en.FIRST_NAMES


def is_complement_start(tokens: Tokens, verb: str, index: int) -> bool:
    """Return whether a second complement of `verb` starts at `index` of `tokens`: "gave her advice", "made her cry"."""
    word, next_word = tokens.get_word(index), tokens.get_next_word(index)
    if _is_bare_infinitive(verb, word, next_word):
        return True
    if verb in _RESULTATIVE_VERBS and _denotes_state(word):
        return not en.is_content_word(next_word)
    return verb in en.DITRANSITIVE_VERBS and _is_direct_object_start(tokens, verb, index)


def _is_bare_infinitive(verb: str, word: str, next_word: str) -> bool:
    """Return whether `word` is an infinitive after the object of `verb`: "let her work", "helped her design a"."""
    if verb not in en.BARE_INFINITIVE_VERBS or en.lemmatize_person_noun(word):
        return False
    has_object = next_word in _OBJECT_STARTERS
    if word in en.BASE_FORM_VERBS:
        return has_object or verb in ("let", "lets") or word not in en.VERB_NOUN_HOMOGRAPHS
    return has_object and verb not in _RESULTATIVE_VERBS


def _denotes_state(word: str) -> bool:
    return word in en.STATE_ADJECTIVES or (
        word.endswith("ed") and word not in ("bed", "seed", "speed", "shed")
    )


def _is_direct_object_start(tokens: Tokens, verb: str, index: int) -> bool:
    """Return whether the direct object of the ditransitive `verb` starts at `index`."""
    indices = range(index, index + _MAX_OBJECT_LENGTH)
    end = next((end for end in indices if not en.is_content_word(tokens.get_word(end))), index + 1)
    phrase = tokens.get_words(index, end)
    if not phrase or any(map(en.lemmatize_person_noun, phrase)) or _continues_arguments(tokens, verb, end):
        return False
    if verb in _RECIPIENT_VERBS:
        return _POSSESSED_OBJECT_WORDS.isdisjoint(phrase) and tokens.get_word(end) not in _PARTICLES
    return phrase[-1] in en.BARE_OBJECT_NOUNS or phrase[0].isdigit()


def _continues_arguments(tokens: Tokens, verb: str, index: int) -> bool:
    """Return whether the token at `index` continues the arguments of `verb`.

    This matches the word after the noun in "gave her dog a bone", "gave her dog's bone" and "gave her keys to
    Tom".
    """
    word = tokens.get_word(index)
    if word == "to":
        return tokens.get_next_word(index) not in en.BASE_FORM_VERBS or verb in en.ASK_FORMS
    return word in _OBJECT_STARTERS or word == "'"
