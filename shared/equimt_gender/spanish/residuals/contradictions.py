"""Find Spanish words that contradict a gender of the source and that no edit corrects."""

from bisect import bisect
from collections.abc import Iterator

from equimt_gender.english import word_classes as en
from equimt_gender.languages.base import infer_gender_from_suffix
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import OTHER_GENDER, Gender, build_gender_table
from equimt_gender.scoring.agreement import read_noun_gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import DETERMINERS, get_adjective_forms, get_spanish_lexicon
from equimt_gender.spanish.sentence_pair import Bitext

_MAX_TOKEN_DISTANCE = 20
_SOURCE_ADJECTIVES = build_gender_table(
    f="female females feminine maternal", m="male males masculine paternal"
)
_TARGET_STEMS = {"f": ("femenin", "matern"), "m": ("masculin", "patern")}


def find_contradicting_words(bitext: Bitext, gender: Gender) -> Iterator[int]:
    """Yield the indices of the words in `bitext` that may translate a source word of `gender` with the other gender."""
    old_gender = OTHER_GENDER[gender]
    source_indices = _find_untranslated_words(bitext, gender)
    for index in range(bitext.tokens.count):
        mention = bitext.aligned_mentions.get(index) or bitext.get_assigned_mention(index)
        if mention and mention.gender:
            is_unchanged = mention.gender == gender and index not in bitext.assignments
            if is_unchanged and (
                is_marked_person_noun(bitext, index, old_gender)
                or _has_lexical_gender(bitext, index, old_gender)
            ):
                yield index
        elif source_indices and _has_lexical_gender(bitext, index, old_gender):
            position = bitext.word_alignment.estimate_source_index(index)
            left, right = (bisect(source_indices, position + sign * _MAX_TOKEN_DISTANCE) for sign in (-1, 1))
            if left < right:
                yield index


def _has_lexical_gender(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the token `index` lexically denotes `gender`: "masculino", "hombres", the loanword "Sir"."""
    word = bitext.tokens.get_word(index)
    noun = get_spanish_lexicon().find_noun(bitext.tokens.get_word(index))
    if word.startswith(_TARGET_STEMS[gender]):
        return True
    if noun is None:
        return word not in bitext.source_vocabulary and _get_lexical_gender(word) == gender
    is_unambiguous = (
        noun.marked_gender == gender
        and noun.form not in LANGUAGE.ambiguous_person_nouns
        and not get_adjective_forms(word)
    )
    return (is_unambiguous and not noun.is_epicene) or is_marked_person_noun(bitext, index, gender)


def is_marked_person_noun(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the token `index` of `bitext` is a person noun that, with its determiner, marks `gender`."""
    tokens = bitext.tokens
    word, previous_word = tokens.get_word(index), tokens.get_previous_word(index)
    noun = get_spanish_lexicon().find_noun(word)
    if noun is None:
        introducer = tokens.get_previous_word(index, 2) if previous_word in ("un", "una") else previous_word
        return (
            (introducer in LANGUAGE.copulas or introducer == "como")
            and not get_adjective_forms(word)
            and infer_gender_from_suffix(word, LANGUAGE.person_suffixes) == gender
        )
    if index not in bitext.aligned_mentions and previous_word not in es.PREDICATE_INTRODUCERS:
        may_be_adjective = get_adjective_forms(word) and previous_word not in DETERMINERS
        if may_be_adjective or noun.form in LANGUAGE.ambiguous_person_nouns:
            return False
    if noun.marked_gender == "n" and previous_word in es.INVARIABLE_DETERMINERS:  # "los cuatro policías"
        return LANGUAGE.determiners.get(tokens.get_previous_word(index, 2)) == gender
    return gender in read_noun_gender(LANGUAGE, get_spanish_lexicon(), tokens, index, noun).values()


def _find_untranslated_words(bitext: Bitext, gender: Gender) -> list[int]:
    """Return the indices of source words that state `gender` ("female", "mom") and have no aligned Spanish noun."""
    source = bitext.source
    translated_indices = {
        index
        for mention, phrase in bitext.phrases.items()
        for index in range(mention.first_index - bool(phrase.agreeing_words), mention.last_index + 1)
    }
    return [
        index
        for index, word in enumerate(source.tokens.words)
        if index not in translated_indices and gender in map(_get_lexical_gender, word.split("-"))
    ]


def _get_lexical_gender(word: str) -> str | None:
    lemma, _ = en.lemmatize_person_noun(word) or (word, False)
    return _SOURCE_ADJECTIVES.get(word) or (
        en.GENDERED_NOUNS[lemma][0] if lemma in en.GENDERED_NOUNS else None
    )
