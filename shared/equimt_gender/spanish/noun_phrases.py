"""Parse a Spanish noun phrase: its person noun and the prenominal words that agree with it."""

import re
from collections.abc import Set

from equimt_gender.languages.es import LANGUAGE
from equimt_gender.noun_index import TargetNoun
from equimt_gender.scoring.agreement import is_gender_unmarked
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.adjectives import add_postmodifiers
from equimt_gender.spanish.morphology import (
    APOCOPATED_ADJECTIVES,
    DETERMINERS,
    TITLES,
    AgreeingWords,
    GenderForms,
    NounPhrase,
    accept_as_feminine,
    get_adjective_forms,
    get_marked_gender,
    get_noun_forms,
    get_spanish_lexicon,
    is_participle,
    is_plural,
    parse_form_table,
    select_words_from,
)
from equimt_gender.tokens import Tokens

_MAX_TOKEN_DISTANCE = 8
_ORDINAL_PATTERN = re.compile(r"(\d*)(?:[ºª]|(?<=\d)er)")
_STRESSED_A_DETERMINERS = frozenset(("el", "un", "al", "del", "algún", "ningún"))
_TIME_IDIOMS = (["por", "aquel", "entonces"], ["en", "aquel", "entonces"], ["en", "ese", "entonces"])
"""The demonstrative in these does not belong to a following noun."""
_SEPARATORS = ("y", "e", ",")
_PARTITIVES = parse_form_table(
    "una/uno alguna/alguno ninguna/ninguno otra/otro algunas/algunos muchas/muchos varias/varios"
)


def parse_phrase(
    tokens: Tokens,
    noun_index: int,
    noun: TargetNoun,
    english_lemma: str = "",
    has_source_modifier: bool = True,
    source_vocabulary: Set[str] = frozenset(),
) -> NounPhrase | None:
    """Return the phrase headed by `noun` at `noun_index`, or None if its gender cannot be changed safely.

    `has_source_modifier` is whether the English phrase has an adjective. `source_vocabulary` identifies copied
    names. `noun_index` refers to `tokens`, and `english_lemma` selects between counterparts such as "marido" and
    "hombre".
    """
    if is_gender_unmarked(LANGUAGE, get_spanish_lexicon(), tokens, noun_index, noun):
        return NounPhrase(noun_index, noun_index)
    forms = get_noun_forms(tokens.get_word(noun_index), noun, english_lemma)
    if forms is None or _has_gender_modifier(tokens, noun_index):
        return None
    plural = noun.plural or _is_invariable_plural(tokens, noun_index, noun)
    phrase = NounPhrase(noun_index, noun_index, {noun_index: forms}, plural)
    if not _add_premodifiers(tokens, phrase) or tokens.get_previous_word(phrase.start_index) == "/":
        return None
    if _is_feminine_by_determiner(tokens, phrase, forms):
        phrase.agreeing_words = accept_as_feminine(tokens, phrase.agreeing_words)
    if forms.f == "ama" and tokens.get_previous_word(noun_index) in _STRESSED_A_DETERMINERS:
        del phrase.agreeing_words[noun_index - 1]  # "el ama de llaves"
    _add_partitive(tokens, phrase)
    add_postmodifiers(tokens, phrase, has_source_modifier, source_vocabulary)
    return phrase


def _has_gender_modifier(tokens: Tokens, noun_index: int) -> bool:
    """Return whether a word next to `noun_index` states the gender lexically: "mujer soldado"."""
    previous_word, next_word = tokens.get_previous_word(noun_index), tokens.get_next_word(noun_index)
    return previous_word in es.GENDER_NOUNS or next_word in es.GENDER_NOUNS or next_word.startswith("femenin")


def _is_invariable_plural(tokens: Tokens, noun_index: int, noun: TargetNoun) -> bool:
    """Return whether the article shows that the common-gender `noun` is plural: "los guardaespaldas"."""
    return (
        noun.marked_gender == "n"
        and is_plural(tokens.get_word(noun_index))
        and tokens.get_previous_word(noun_index) in ("los", "las", "unos", "unas")
    )


def _is_feminine_by_determiner(tokens: Tokens, phrase: NounPhrase, noun_forms: GenderForms) -> bool:
    """Return whether `phrase` is feminine with a masculine noun: "la juez", "la médico", "la primer ministro"."""
    word = tokens.get_word(phrase.last_index)
    return (
        (noun_forms.is_optional or word.endswith(LANGUAGE.common_gender_suffixes))
        and word == noun_forms.m
        and LANGUAGE.determiners.get(tokens.get_word(phrase.start_index)) == "f"
    )


def _add_partitive(tokens: Tokens, phrase: NounPhrase) -> None:
    """Add the pronoun of "una de las médicas" to the plural `phrase`."""
    if phrase.plural and tokens.get_previous_word(phrase.start_index) == "de":
        index = phrase.start_index - 2
        word = tokens.get_word(index)
        forms = _PARTITIVES.get(word)
        if forms and forms.get_marked_gender(word) == get_marked_gender(tokens, phrase.agreeing_words):
            phrase.agreeing_words[index] = forms


def _add_premodifiers(tokens: Tokens, phrase: NounPhrase) -> bool:
    """Add the adjectives, titles and determiners before the noun. Return False if an unknown word blocks the search."""
    noun_index = phrase.start_index
    premodifiers: AgreeingWords = {}
    index = noun_index - 1
    while noun_index - index < _MAX_TOKEN_DISTANCE and not es.is_determiner(word := tokens.get_word(index)):
        forms = _get_premodifier_forms(word)
        if forms and (forms.f == forms.m or is_plural(word) == phrase.plural):
            premodifiers[index] = forms
        elif not _is_skippable(tokens, index, premodifiers):
            boundary_index = _find_last_separator(tokens, index, noun_index)
            premodifiers = select_words_from(premodifiers, boundary_index + 1)
            return _add_bare_premodifiers(tokens, phrase, boundary_index, premodifiers)
        index -= 1
    if tokens.get_words(index - 1, index + 2) in _TIME_IDIOMS:
        return True
    if _may_modify_preceding_noun(tokens, noun_index, premodifiers):
        return False
    phrase.agreeing_words |= premodifiers
    _add_determiners(tokens, phrase, index)
    return phrase.start_index < noun_index


def _find_last_separator(tokens: Tokens, start: int, end: int) -> int:
    """Return the index of the last separator before `end`, as in "autor famoso y buen amigo", or else `start`."""
    return max((index for index in range(start, end) if tokens.get_word(index) in _SEPARATORS), default=start)


def _may_modify_preceding_noun(tokens: Tokens, noun_index: int, premodifiers: AgreeingWords) -> bool:
    """Return whether the word at `noun_index` may be an adjective of a premodifier: "un periódico feminista"."""
    return any(
        word not in TITLES and word.isalpha() and es.may_be_noun(word)
        for word in map(tokens.get_word, premodifiers)
    ) and bool(get_adjective_forms(tokens.get_word(noun_index)))


def _add_determiners(tokens: Tokens, phrase: NounPhrase, index: int) -> None:
    """Extend `phrase` over the determiners that end at `index`: "todos los otros"."""
    while es.is_determiner(word := tokens.get_word(index)) and not _is_determiner_homograph(tokens, index):
        if word in DETERMINERS:
            phrase.agreeing_words[index] = DETERMINERS[word]
        phrase.start_index = index
        if word in ("el", "la", "al", "del"):
            break
        index -= 1
        if tokens.get_previous_word(index) in ("los", "las") and (
            forms := get_adjective_forms(tokens.get_word(index))
        ):
            phrase.agreeing_words[index] = forms  # "los primeros dos"
            index -= 1


def _is_determiner_homograph(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is the last word of "ha dicho" or "sobre todo"."""
    previous_word, word = tokens.get_previous_word(index), tokens.get_word(index)
    return (word == "dicho" and previous_word in es.HABER_FORMS) or (previous_word, word) == ("sobre", "todo")


def _get_premodifier_forms(word: str) -> GenderForms | None:
    if word in APOCOPATED_ADJECTIVES or word in TITLES:
        return APOCOPATED_ADJECTIVES.get(word) or TITLES[word]
    if ordinal := _ORDINAL_PATTERN.fullmatch(word):
        return GenderForms(f"{ordinal[1]}ª", word if word.endswith("er") else f"{ordinal[1]}º")
    return get_adjective_forms(word)


def _is_skippable(tokens: Tokens, index: int, premodifiers: AgreeingWords) -> bool:
    """Return whether the token at `index` can occur between a determiner and its noun without agreeing."""
    word, previous_word = tokens.get_word(index), tokens.get_previous_word(index)
    if word in _SEPARATORS:
        return index + 1 in premodifiers and _coordinates_adjectives(tokens, index)
    if word == ".":
        return previous_word in TITLES or (
            previous_word.isdigit() and tokens.get_next_word(index) in ("º", "ª")
        )
    if word == "-":
        return previous_word in ("ex", "vice")
    if word in es.QUOTES or word in ("[", "(") or word.isdigit():
        return _closes_quoted_adjective(tokens, index) or es.is_determiner(previous_word)
    return es.is_adverb(word) or word in ("vice", "co", "otrora", "demás")


def _coordinates_adjectives(tokens: Tokens, separator_index: int) -> bool:
    """Return whether `separator_index` is between two premodifiers: "el creativo y enérgico astronauta"."""
    previous_word = tokens.get_previous_word(separator_index)
    return (
        tokens.get_next_word(separator_index) not in TITLES
        and _get_premodifier_forms(previous_word) is not None
        and not get_spanish_lexicon().find_noun(previous_word)
    )


def _closes_quoted_adjective(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is the closing mark in "el «nuevo» dueño"."""
    return (
        tokens.get_word(index) in es.QUOTES
        and tokens.get_previous_word(index, 2) in es.QUOTES
        and get_adjective_forms(tokens.get_previous_word(index)) is not None
    )


def _add_bare_premodifiers(
    tokens: Tokens, phrase: NounPhrase, boundary_index: int, premodifiers: AgreeingWords
) -> bool:
    """Add the `premodifiers` after `boundary_index` to a noun without a determiner: "es buen médico".

    Return False for "espíritu emprendedor".
    """
    word = tokens.get_word(boundary_index)
    if _may_precede_phrase(word):
        if _is_inside_phrase(tokens, boundary_index):
            return False
        for index, forms in premodifiers.items():
            if _is_prenominal(tokens, index, boundary_index):
                phrase.agreeing_words[index] = forms
    elif word in es.HABER_FORMS:  # "ha nombrado director"
        premodifiers.pop(min(premodifiers, default=0), None)
        phrase.agreeing_words |= premodifiers
    elif get_spanish_lexicon().find_noun(word):
        # In "médico cirujano", the modifiers belong to the phrase of the first noun.
        noun_forms = phrase.agreeing_words[phrase.start_index]
        phrase.agreeing_words = {phrase.start_index: noun_forms._replace(is_optional=True)}
        return not premodifiers
    elif _may_take_bare_nominal(word):
        phrase.agreeing_words |= premodifiers
    else:
        may_be_head = is_plural(word) or tokens.get_previous_word(boundary_index) in DETERMINERS
        return phrase.plural and not premodifiers and not may_be_head
    phrase.start_index = min(phrase.agreeing_words)
    return True


def _may_precede_phrase(word: str) -> bool:
    """Return whether `word` is a preposition, a copula or a clause boundary."""
    is_copula = word in LANGUAGE.copulas or word in ("soy", "fui")
    return is_copula or word in es.PREPOSITIONS or es.is_clause_boundary(word)


def _may_take_bare_nominal(word: str) -> bool:
    """Return whether `word` is a verb or another word that may precede a noun without an article."""
    is_verb = es.is_finite(word) or es.is_infinitive(word) or es.is_gerund(word)
    return is_verb or word in es.BARE_NOMINAL_PRECEDERS


def _is_inside_phrase(tokens: Tokens, index: int) -> bool:
    """Return whether the symbol at `index` may separate a noun from its determiner: "el {0} profesor"."""
    word = tokens.get_word(index)
    is_symbol = not word.isalpha() and word != "," and word not in es.CLAUSE_TERMINATORS
    return word in ("}", ")", "]", "%", "»", "”") or (
        is_symbol and tokens.get_previous_word(index) in DETERMINERS
    )


def _is_prenominal(tokens: Tokens, index: int, boundary_index: int) -> bool:
    """Return whether the word at `index` modifies the noun. After a comma or "y", a participle may modify another."""
    if tokens.get_word(index) in es.ADJECTIVE_VERB_HOMOGRAPHS:
        return False
    boundary_word = tokens.get_word(boundary_index)
    return (
        not is_participle(tokens.get_word(index))
        or boundary_word in LANGUAGE.copulas
        or boundary_word in es.PREPOSITIONS
        or boundary_word in es.CLAUSE_TERMINATORS
    )
