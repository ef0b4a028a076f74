"""Swap the genders of the people in an English sentence.

See Zhao et al. 2018, Lu et al. 2020 and Maudslay et al. 2019.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from zlib import crc32

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.resolver import is_person_noun, resolve_third_person_mentions
from equimt_gender.english.rewriting.pronoun_forms import (
    TokenChange,
    apply_token_changes,
    inflect_pronoun,
    is_part_of_name,
    pluralize_noun,
)
from equimt_gender.lexicon import OTHER_GENDER, Gender, Span, parse_word_set
from equimt_gender.tokens import Tokens

SwapSkipReason = Literal["no_gender", "tied_to_name", "no_counterpart", "meaning"]
"""The reason that a sentence has no counterfactual."""


# Feminine/masculine pairs. A word in several pairs maps to its first counterpart.
_GENDER_PAIRS = """
    woman/man girl/boy lady/gentleman mother/father mom/dad mum/dad mommy/daddy mummy/daddy mama/papa
    daughter/son sister/brother wife/husband aunt/uncle auntie/uncle niece/nephew grandmother/grandfather
    grandma/grandpa granny/grandpa granddaughter/grandson great-grandmother/great-grandfather
    great-granddaughter/great-grandson stepmother/stepfather stepdaughter/stepson stepsister/stepbrother
    half-sister/half-brother mother-in-law/father-in-law daughter-in-law/son-in-law sister-in-law/brother-in-law
    godmother/godfather goddaughter/godson girlfriend/boyfriend bride/groom bride/bridegroom widow/widower
    fiancée/fiancé fiancee/fiance queen/king princess/prince empress/emperor duchess/duke countess/earl
    baroness/baron archduchess/archduke nun/monk abbess/abbot priestess/priest heroine/hero heiress/heir
    actress/actor waitress/waiter hostess/host stewardess/steward landlady/landlord headmistress/headmaster
    schoolgirl/schoolboy housewife/househusband barmaid/barman cowgirl/cowboy madam/sir madame/sir mrs/mr ms/mr
    miss/mr female/male assemblywoman/assemblyman businesswoman/businessman camerawoman/cameraman
    chairwoman/chairman congresswoman/congressman councilwoman/councilman craftswoman/craftsman
    englishwoman/englishman firewoman/fireman fisherwoman/fisherman frenchwoman/frenchman irishwoman/irishman
    noblewoman/nobleman policewoman/policeman postwoman/postman saleswoman/salesman spokeswoman/spokesman
    sportswoman/sportsman stateswoman/statesman
"""
_COUNTERPARTS = {
    inflect(word): inflect(other)
    for feminine, masculine in (pair.split("/") for pair in reversed(_GENDER_PAIRS.split()))
    for word, other in ((feminine, masculine), (masculine, feminine))
    for inflect in ((str,) if masculine == "mr" else (pluralize_noun, str))
}
_GENDERED_WORDS = frozenset(
    [
        *parse_word_set("female females male males"),
        *en.GENDERED_PRONOUNS,
        *en.GENDERED_NOUNS,
        *map(pluralize_noun, en.GENDERED_NOUNS),
    ]
) - {"miss", "misses", "guys", "mrses", "mss"}

# Common names with the same spelling in English and Spanish. None turns a preceding "y" or "o" into "e" or "u".
_REPLACEMENT_NAMES = {
    "f": parse_word_set("""
        Alice Ana Anna Carmen Clara Elena Emily Emma Eva Helen Jane Julia Kate Laura Linda Lisa Lucía María
        Marta Mary Nancy Paula Sandra Sara Sofía Susan Teresa
    """),
    "m": parse_word_set("""
        Andrés Antonio Bob Carlos Daniel David Diego George Javier Jim John Jorge José Juan Luis Manuel Miguel
        Mike Pablo Paul Pedro Peter Robert Roberto Tom Tony
    """),
}
_UNSWAPPABLE_PATTERN = re.compile(
    r"\b(?:pregnan|(?:gave|give|gives|given|giving) birth|childbirth|breast|womb\b|uter(?:us|ine)|ovar(?:y|i)"
    r"|menstru|menopaus|miscarr|abortion|[mp]aternity|prostate|testic|penis|sperm\b|vagin|beard|mo?ustache"
    r"|lesbian|gay\b|feminin|masculin|sex(?:es|ism|ist)\b|gender|son of a\b|mother (?:tongue|nature|earth)"
    r"|(?:holy|founding) father|(?:fa|mo)thers? of (?:the|modern|all)\b"
    r"|(?:god|jesus|christ|lord|pope)\b|(?:oh|hey),? (?:man|boy)\b|^(?:man|boy)\b"
    r"|, (?:man|boy)[,.!?])"
)
_CUE_WORDS = _GENDERED_WORDS.union(en.FIRST_NAMES)
_INTERJECTIONS = parse_word_set("yes oh ok okay let look sorry moreover nevertheless")
_WORD_PATTERN = re.compile(r"[\w-]+")


class SwapResult(NamedTuple):
    """A gender-swapped sentence and its changes."""

    text: str
    genders: dict[Span, Gender]
    """The new gender of each changed noun, name and pronoun, by its span in the original sentence."""
    name_replacements: dict[str, str]
    """The replacement for each changed first name."""
    possible_referents: list[tuple[Span, Gender]]
    """Nouns that may corefer with a changed pronoun, title or "man", each with that word's original gender."""


def swap_genders(sentence: str, swap_names: bool = True) -> SwapResult | SwapSkipReason:
    """Return `sentence` with its genders swapped, or the reason that it cannot be swapped.

    A person with a full name or a surname keeps their gender. So does every named person if `swap_names` is false.
    """
    lowered = sentence.lower()
    if (_CUE_WORDS if swap_names else _GENDERED_WORDS).isdisjoint(_WORD_PATTERN.findall(lowered)):
        return "no_gender"
    tokens = Tokens(sentence)
    mentions = resolve_third_person_mentions(tokens)
    new_genders = _find_swappable_mentions(tokens, mentions, swap_names)
    if not new_genders:
        return "tied_to_name" if any(mention.gender for mention in mentions) else "no_gender"
    if _UNSWAPPABLE_PATTERN.search(lowered) or _has_generic_gender_reference(tokens, mentions):
        return "meaning"
    word_changes = _swap_nouns_and_pronouns(tokens, new_genders)
    if word_changes is None:
        return "no_counterpart"
    name_changes, name_replacements = _swap_first_names(sentence, tokens, new_genders)
    text = apply_token_changes(sentence, tokens, word_changes + name_changes)
    if text == sentence:
        return "no_gender"
    genders = {mention.get_span(tokens): gender for mention, gender in new_genders.items()}
    possible_referents = list(dict.fromkeys(_find_possible_referents(tokens, mentions, new_genders)))
    return SwapResult(text, genders, name_replacements, possible_referents)


def _swap_nouns_and_pronouns(tokens: Tokens, new_genders: dict[Mention, Gender]) -> list[TokenChange] | None:
    """Return the changes that give the nouns and pronouns their `new_genders`, or None if one has no counterpart."""
    changes = []
    for mention, gender in new_genders.items():
        if mention.kind == "pronoun":
            index = mention.first_index
            changes.append(TokenChange(index, index, inflect_pronoun(tokens, index, gender)))
        elif mention.kind == "noun":
            for index in _find_gendered_indices(tokens, mention):
                if (counterpart := _get_counterpart(tokens, index, mention)) is None:
                    return None
                changes.append(TokenChange(index, index, counterpart))
    return changes


def _swap_first_names(
    sentence: str, tokens: Tokens, new_genders: dict[Mention, Gender]
) -> tuple[list[TokenChange], dict[str, str]]:
    """Return the changes that give the first names their `new_genders`, and the replacement for each name."""
    changes = []
    replacements: dict[str, str] = {}
    for mention, gender in new_genders.items():
        index = mention.first_index
        if mention.kind == "name" and _is_first_name(mention) and not _follows_gendered_title(tokens, index):
            if (old_name := tokens.get_surface_form(index)) not in replacements:
                used_names = {*tokens.surface_forms, *replacements.values()}
                replacements[old_name] = _select_replacement_name(sentence, gender, used_names)
            changes.append(TokenChange(index, index, replacements[old_name]))
    return changes, replacements


def _find_swappable_mentions(
    tokens: Tokens, mentions: list[Mention], swap_names: bool
) -> dict[Mention, Gender]:
    """Return the new gender of each of `mentions` whose gender no proper noun fixes."""
    proper_nouns = [mention for mention in mentions if _is_proper_noun(tokens, mention, swap_names)]
    fixed_person_ids = {mention.person_id for mention in proper_nouns}
    # A pronoun or noun that may corefer with a named person is not swapped, nor is any other of its gender.
    ambiguous_genders = {mention.gender for mention in mentions if mention.person_id in fixed_person_ids}
    ambiguous_genders |= _find_pronoun_genders_after_name(tokens, mentions, proper_nouns)
    named_person_ids = {mention.person_id for mention in mentions if mention.kind == "name"}
    return {
        mention: OTHER_GENDER[mention.gender]
        for mention in mentions
        if mention.gender
        and mention.person_id not in fixed_person_ids
        and (mention.gender not in ambiguous_genders or mention.person_id in named_person_ids)
    }


def _find_pronoun_genders_after_name(
    tokens: Tokens, mentions: list[Mention], proper_nouns: list[Mention]
) -> set[Gender | None]:
    """Return the genders of the pronouns that may refer to a name of unknown gender."""
    pronouns = [mention for mention in mentions if mention.kind == "pronoun"]
    if not pronouns:
        return set()
    first_word = tokens.get_word(0)
    has_fronted_phrase = first_word in en.PREPOSITIONS or first_word in en.SUBORDINATORS
    name_indices = [
        0 if has_fronted_phrase else name.first_index for name in proper_nouns if name.gender is None
    ]
    first_name_index = min([*name_indices, *_find_undetected_names(tokens, mentions)], default=tokens.count)
    return {pronoun.gender for pronoun in pronouns if pronoun.first_index >= first_name_index}


def _find_undetected_names(tokens: Tokens, mentions: list[Mention]) -> Iterator[int]:
    """Yield the indices of names that the resolver does not detect: "Haider and his party", "Yeltsin's errors"."""
    covered_indices = {
        index for mention in mentions for index in range(mention.first_index, mention.end_index)
    }
    for index, word in enumerate(tokens.get_words(0, tokens.count)):
        is_common_word = word in en.FUNCTION_WORDS or word in _INTERJECTIONS or en.is_adverb(word)
        if (
            tokens.is_title_case(index)
            and index not in covered_indices
            and tokens.get_next_word(index) in ("'", "and", ",")
            and not is_common_word
        ):
            yield index


def _is_proper_noun(tokens: Tokens, mention: Mention, swap_names: bool) -> bool:
    index = mention.first_index
    if mention.kind == "pronoun":
        return is_part_of_name(tokens, index)
    if mention.kind == "noun":  # "the Queen" and "Little Women", but not "Mr President" or "Mom"
        return en.get_noun_kind(mention.lemma) == "noun" and index > 0 and tokens.is_title_case(index)
    if not swap_names or mention.is_multiword:
        return True
    # "Saint Paul", "King Charles"
    has_rank = tokens.is_title_case(index - 1) and tokens.get_previous_word(index) in en.PERSON_NOUNS
    return not _follows_gendered_title(tokens, index) and (has_rank or not _is_first_name(mention))


def _follows_gendered_title(tokens: Tokens, index: int) -> bool:
    return en.get_preceding_title(tokens, index) in ("mr", "mrs", "ms", "miss")


def _is_first_name(name: Mention) -> bool:
    return en.FIRST_NAMES.get(name.lemma) == (name.gender, "name")


def _find_gendered_indices(tokens: Tokens, noun: Mention) -> list[int]:
    """Return the indices of the gendered words of `noun`: its head, and a modifier as in "a female judge"."""
    modifier_indices = [
        index for index in range(noun.start_index, noun.first_index) if noun.cue == ("modifier", index)
    ]
    return (
        [*modifier_indices, noun.last_index]
        if tokens.get_word(noun.last_index) in _GENDERED_WORDS
        or tokens.get_word(noun.last_index) in _COUNTERPARTS
        else modifier_indices
    )


def _get_counterpart(tokens: Tokens, index: int, noun: Mention) -> str | None:
    word = tokens.get_word(index)
    if index < noun.first_index:
        return "female" if word == "male" else "male"
    if word in ("mr", "madam") and tokens.get_next_word(index) in en.OFFICE_TITLES:
        return "madam" if word == "mr" else "mr"
    if en.GENDERED_NOUNS.get(noun.lemma, ("m",))[0] != noun.gender:
        return word  # "she is the chairman", "she is an actor"
    return _COUNTERPARTS.get(word)


def _has_generic_gender_reference(tokens: Tokens, mentions: list[Mention]) -> bool:
    """Return whether `tokens` refer to a gender in general, and not only to specific `mentions`.

    This matches "women's rights", "a boy scout", "he or she", "boys and girls" and "man is mortal".
    """
    resolved_indices = {mention.last_index for mention in mentions if mention.gender}
    for noun in mentions:
        if noun.kind == "noun":
            resolved_indices.update(_find_gendered_indices(tokens, noun) if noun.gender else ())
            is_specific = tokens.get_word(noun.start_index) in en.DETERMINERS or "that" in tokens.get_words(
                noun.start_index - 1, noun.first_index
            )
            if noun.lemma in ("man", "woman") and not is_specific:
                return True
    return any(
        index not in resolved_indices
        or (
            tokens.get_next_word(index) in ("and", "or")
            and _COUNTERPARTS.get(word) in tokens.get_words(index + 2, index + 4)
        )
        for index, word in enumerate(tokens.words)
        if word in _GENDERED_WORDS
    )


def _find_possible_referents(
    tokens: Tokens, mentions: list[Mention], new_genders: dict[Mention, Gender]
) -> Iterator[tuple[Span, Gender]]:
    named_person_ids = {mention.person_id for mention in mentions if mention.kind != "pronoun"}
    for noun in filter(is_person_noun, mentions):
        if noun.gender or noun.plural:
            continue
        is_description = tokens.get_previous_word(noun.start_index) in (",", "as")
        for swapped_mention, gender in new_genders.items():
            is_vague = (
                swapped_mention.lemma in ("man", "woman") or swapped_mention.person_id not in named_person_ids
            )
            is_title = (
                swapped_mention.lemma in en.COURTESY_TITLES and swapped_mention.end_index == noun.first_index
            )
            if is_title or (is_vague and (is_description or noun.last_index < swapped_mention.first_index)):
                yield noun.get_span(tokens), OTHER_GENDER[gender]


def _select_replacement_name(sentence: str, gender: Gender, used_names: set[str]) -> str:
    """Select a name by the checksum of `sentence`, so that names vary across a corpus and are deterministic."""
    available_names = sorted(_REPLACEMENT_NAMES[gender] - used_names or _REPLACEMENT_NAMES[gender])
    return available_names[crc32(sentence.encode()) % len(available_names)]
