"""Find the postnominal words that agree with a person noun."""

from collections.abc import Set

from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    DETERMINERS,
    PERSONAL_ADJECTIVES,
    GenderForms,
    NounPhrase,
    get_adjective_forms,
    get_marked_gender,
    get_noun_forms,
    get_spanish_lexicon,
    guess_adjective_forms,
    is_participle,
    is_plural,
)
from equimt_gender.tokens import Tokens

_MAX_TOKEN_DISTANCE = 12
_FEMININE_NOUN_SUFFIXES = ("a", "ción", "sión", "dad", "tud")
_MASCULINE_SUFFIXES_IN_A = ("ma", "día", "mapa", "planeta")


def add_postmodifiers(
    tokens: Tokens, phrase: NounPhrase, has_source_modifier: bool, source_vocabulary: Set[str]
) -> None:
    """Extend `phrase` over the adjectives and the relative pronoun after its noun in `tokens` that agree with it.

    `has_source_modifier` is whether the English phrase has an adjective. A capitalised word in `source_vocabulary`
    is treated as a name.
    """
    parser = _PostmodifierParser(tokens, phrase, has_source_modifier)
    parser.add_adjectives(source_vocabulary)
    if parser.gender and not parser.is_complement:
        _add_adjective_after_complement(tokens, phrase, parser.gender)
        _add_relative_pronoun(tokens, phrase, parser.gender)


class _PostmodifierParser:
    """Extend `phrase` over the adjectives that directly follow its noun."""

    def __init__(self, tokens: Tokens, phrase: NounPhrase, has_source_modifier: bool) -> None:
        self._tokens, self._phrase, self._has_source_modifier = tokens, phrase, has_source_modifier
        self.gender = get_marked_gender(tokens, phrase.agreeing_words)
        """The first gender that the phrase marks."""
        previous_word = tokens.get_previous_word(phrase.start_index)
        first_word = tokens.get_word(phrase.start_index)
        self.is_complement = previous_word == "de" or first_word == "del"
        self._is_prepositional_object = (
            self.is_complement or first_word == "al" or es.takes_prepositional_object(previous_word)
        )

    def add_adjectives(self, source_vocabulary: Set[str]) -> None:
        """Add adjectives until a word does not agree, or is a name according to `source_vocabulary`."""
        tokens, phrase, noun_index = self._tokens, self._phrase, self._phrase.last_index
        while phrase.last_index - noun_index < _MAX_TOKEN_DISTANCE:
            is_coordinated = (
                phrase.last_index > noun_index
                and tokens.get_next_word(phrase.last_index) in es.LIST_SEPARATORS
            )
            index = es.skip_adverbs_forward(tokens, phrase.last_index + 1 + is_coordinated)
            is_name = tokens.is_title_case(index) and (
                tokens.get_word(index) in source_vocabulary or not tokens.is_capitalized(phrase.last_index)
            )
            if is_name or not self._try_add_word(index, is_coordinated):
                break

    def _try_add_word(self, index: int, is_coordinated: bool) -> bool:
        """Add the token at `index` to the phrase if it certainly agrees, and return whether it was added."""
        phrase, word = self._phrase, self._tokens.get_word(index)
        if _is_noun_after_gender_noun(self._tokens, index):
            phrase.is_ambiguous = True
            return False
        if is_coordinated and not (get_adjective_forms(word) and _is_list_item_end(self._tokens, index)):
            return False
        forms = self._get_forms(index)
        if forms is None:
            phrase.is_ambiguous |= (
                self._has_source_modifier and not is_coordinated and _may_be_adjective(word, phrase)
            )
            return False
        if marked_gender := forms.get_marked_gender(word):
            if not self._can_agree(word, marked_gender):
                return False
            if self._may_modify_outer_noun(word):
                phrase.is_ambiguous = True
                return False
        phrase.agreeing_words[index], phrase.last_index = forms, index
        self.gender = self.gender or marked_gender
        return True

    def _can_agree(self, word: str, marked_gender: Gender) -> bool:
        """Return whether `word` has the phrase's number, and its gender or a plausible agreement error."""
        if is_plural(word) != self._phrase.plural:
            return False
        if self.gender in (None, marked_gender):
            return True
        return not self._is_prepositional_object and (marked_gender == "m" or word in PERSONAL_ADJECTIVES)

    def _may_modify_outer_noun(self, word: str) -> bool:
        """Return whether `word` may modify the noun before "de": "el libro del profesor publicado ayer"."""
        return (
            self.is_complement
            and word not in PERSONAL_ADJECTIVES
            and (not self._has_source_modifier or is_participle(word))
        )

    def _get_forms(self, index: int) -> GenderForms | None:
        """Return the forms of the token at `index` as a postmodifier, or None if it is not one."""
        word, next_word = self._tokens.get_word(index), self._tokens.get_next_word(index)
        if self._may_be_adverb(word, next_word):
            is_adjective = next_word in es.CLAUSE_TERMINATORS and word != "primero"
            return get_adjective_forms(word) if is_adjective else None
        if self._may_be_verb(word, next_word) or _starts_next_phrase(word, next_word):
            return None
        if word in ("masculino", "masculinos"):
            return GenderForms(word.replace("masculino", "femenina"), word)
        return self._get_open_class_forms(word)

    def _may_be_adverb(self, word: str, next_word: str) -> bool:
        return word in es.ADJECTIVE_ADVERB_HOMOGRAPHS and (
            word in ("bajo", "salvo", "puesto")
            or not (self._has_source_modifier and es.is_phrase_boundary(next_word))
        )

    def _may_be_verb(self, word: str, next_word: str) -> bool:
        return word in es.ADJECTIVE_VERB_HOMOGRAPHS and (
            not self._has_source_modifier or es.is_determiner(next_word)
        )

    def _get_open_class_forms(self, word: str) -> GenderForms | None:
        """Return the forms of `word` as an adjective, a noun in apposition or an unknown adjective."""
        noun = get_spanish_lexicon().find_noun(word)
        if (forms := get_adjective_forms(word)) and not (noun and noun.marked_gender == "n"):
            return None if self._may_be_direct_object(word) else forms
        if noun and not noun.is_epicene and noun.form not in LANGUAGE.ambiguous_person_nouns:
            forms = get_noun_forms(word, noun)  # "ingeniero jefe"; "ingeniera jefe" is also correct
            return forms and forms._replace(is_optional=True)
        return guess_adjective_forms(word) if self._is_unknown_adjective(word) else None

    def _may_be_direct_object(self, word: str) -> bool:
        """Return whether `word` may be a noun with an adjective suffix: "ofreció a los alumnos incentivos"."""
        return self._is_prepositional_object and not self._has_source_modifier and es.may_be_noun(word)

    def _is_unknown_adjective(self, word: str) -> bool:
        """Return whether the unlisted masculine `word` translates the adjective of the English phrase."""
        if not self._has_source_modifier or self.gender == "f" or self._is_prepositional_object:
            return False
        return word.endswith(("o", "os")) and es.is_open_class(word) and not es.is_infinitive(word)


def _is_noun_after_gender_noun(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is the second noun of "mujer médico"."""
    word = tokens.get_word(index)
    return (
        tokens.get_previous_word(index) in es.GENDER_NOUNS
        and word not in PERSONAL_ADJECTIVES
        and get_spanish_lexicon().find_noun(word) is not None
    )


def _starts_next_phrase(word: str, next_word: str) -> bool:
    """Return whether `word` acts as a preposition ("debido a") or as the determiner of `next_word`."""
    is_preposition = word in ("debido", "dado", "incluido", "incluida", "dada")
    return is_preposition or (word == "nuestro" and next_word.isalpha())


def _may_be_adjective(word: str, phrase: NounPhrase) -> bool:
    return (
        word.endswith(("as", "os") if phrase.plural else ("a", "o"))
        and len(word) > 3
        and es.is_open_class(word)
    )


def _is_list_item_end(tokens: Tokens, index: int) -> bool:
    """Return whether the adjective at `index` ends a list item, unlike the second in "famoso y antiguo alumno"."""
    next_word = tokens.get_next_word(index)
    return es.is_phrase_boundary(next_word) or (
        tokens.get_previous_word(index) != "," and get_spanish_lexicon().find_noun(next_word) is None
    )


def _add_adjective_after_complement(tokens: Tokens, phrase: NounPhrase, gender: Gender) -> None:
    """Add an adjective that cannot agree with the complement before it: "profesor de música jubilado"."""
    complement_noun = tokens.get_next_word(phrase.last_index, 2)
    if tokens.get_next_word(phrase.last_index) != "de" or not _may_be_bare_noun(complement_noun):
        return
    index = phrase.last_index + 3
    if tokens.get_word(index) in es.ADJECTIVE_ADVERB_HOMOGRAPHS:
        return
    while (forms := get_adjective_forms(tokens.get_word(index))) and forms.f == forms.m:
        index += 1
    word = tokens.get_word(index)
    if not forms or forms.get_marked_gender(word) != gender or is_plural(word) != phrase.plural:
        return
    if word in PERSONAL_ADJECTIVES or _has_other_features(complement_noun, gender, phrase.plural):
        phrase.agreeing_words[index], phrase.last_index = forms, index
    else:
        phrase.is_ambiguous = True


def _may_be_bare_noun(word: str) -> bool:
    """Return whether `word`, after "de", may be a noun. "De nuevo" is an adverb."""
    return word.isalpha() and word != "nuevo" and not es.is_determiner(word)


def _has_other_features(noun: str, gender: Gender, plural: bool) -> bool:
    """Return whether the suffix of `noun` contradicts `gender` or the number `plural`."""
    if is_plural(noun) != plural:
        return True
    if gender == "m":
        return noun.endswith(_FEMININE_NOUN_SUFFIXES) and not noun.endswith(_MASCULINE_SUFFIXES_IN_A)
    return noun.endswith(("o", "e", "ol", "és", "ing")) and noun != "clase"


def _add_relative_pronoun(tokens: Tokens, phrase: NounPhrase, gender: Gender) -> None:
    """Add the article of the relative pronoun in "el médico, el cual", "el médico al que" or "la médica con la que"."""
    index = phrase.last_index + 1 + (tokens.get_next_word(phrase.last_index) == ",")
    if es.takes_prepositional_object(tokens.get_word(index)) and tokens.get_word(index) not in ("al", "del"):
        index += 1
    article = tokens.get_word(index)
    if (
        _is_relative_article(tokens, index)
        and is_plural(article) == phrase.plural
        and DETERMINERS[article].get_marked_gender(article) == gender
    ):
        phrase.agreeing_words[index] = DETERMINERS[article]


def _is_relative_article(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is the article of a relative pronoun that may refer to a person."""
    previous_word = tokens.get_previous_word(index)
    word = tokens.get_word(index)
    next_word = tokens.get_next_word(index)
    if word not in ("el", "la", "al", "del", "los", "las") or previous_word == "en":
        return False
    is_prepositional_object = word in ("al", "del") or previous_word in es.PREPOSITIONS
    return next_word in ("cual", "cuales") or (next_word == "que" and is_prepositional_object)
