"""Verify that an aligned noun phrase with the wrong gender denotes the mention, and is not a free translation."""

from collections.abc import Mapping

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import parse_word_set, strip_accents
from equimt_gender.scoring.agreement import is_position_title
from equimt_gender.scoring.alignment import NounMatch
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    DETERMINERS,
    NounPhrase,
    get_adjective_forms,
    get_marked_gender,
    get_spanish_lexicon,
    infer_unlisted_noun,
)
from equimt_gender.tokens import Tokens

_LENGTH_SMOOTHING = 4
"""Added to both token counts, so that the length ratio of short sentences is closer to 1."""
FEMININE_INANIMATE_HOMONYMS = parse_word_set("""
    política música técnica crítica física química mecánica cartera estadística informática matemática óptica
    botánica bioquímica clínica teórica policía guardia guía defensa cura papa marina presa impresora lavadora
    logística heroína ejecutiva directiva productora constructora promotora distribuidora lógica
""")
"""With a feminine article, each also denotes a discipline, an organization or an object."""


def is_reliable_match(
    source: SourceAnalysis,
    mention: Mention,
    tokens: Tokens,
    matches: Mapping[Mention, NounMatch],
    phrase: NounPhrase,
) -> bool:
    """Return whether `phrase`, which `matches` aligns with `mention`, certainly denotes that person.

    `mention` is in `source`, and `phrase` is in the Spanish `tokens`.
    """
    match = matches[mention]
    if not _may_denote_mention(source, mention, tokens, match, phrase):
        return False
    if mention.gender == "m" and _is_feminine_homonym(tokens, match, phrase):
        return match.is_listed and _has_person_sense(
            source.tokens.get_word(mention.start_index), tokens, phrase
        )
    if mention in source.overridden_mentions or mention.cue is None:
        return True
    if _may_be_free_translation(source, mention, tokens, match, phrase):
        return False
    if mention.cue.token_index == mention.last_index:
        return _is_reliable_gendered_noun(source, mention, tokens, matches)
    return not (mention.cue.kind == "modifier" and _mentions_other_gender(source, mention))


def _may_denote_mention(
    source: SourceAnalysis, mention: Mention, tokens: Tokens, match: NounMatch, phrase: NounPhrase
) -> bool:
    """Return whether `phrase` has the number of `mention`, and denotes a person and not a position."""
    if phrase.plural != mention.plural and not (match.is_listed and match.noun.form.endswith("s")):
        return False
    is_person = match.is_listed or _is_plausible_person_noun(
        source, mention, tokens, match.token_index, phrase
    )
    return is_person and not is_position_title(LANGUAGE, tokens, phrase.start_index)


def _is_feminine_homonym(tokens: Tokens, match: NounMatch, phrase: NounPhrase) -> bool:
    return (
        match.noun.form in FEMININE_INANIMATE_HOMONYMS
        and get_marked_gender(tokens, phrase.agreeing_words) == "f"
    )


def _may_be_free_translation(
    source: SourceAnalysis, mention: Mention, tokens: Tokens, match: NounMatch, phrase: NounPhrase
) -> bool:
    """Return whether `phrase` may be correct in another gender than that of `mention`, or denote someone else."""
    if mention.plural and _is_coordinated(source, mention):  # "chicos y chicas vestidos" is correct
        return True
    if mention.lemma == "god" or _lacks_name(source, mention, tokens, match.token_index):
        return True
    return source.tokens.get_previous_word(mention.start_index) == "," and _repeats_preposition(
        tokens, phrase.start_index
    )


def _is_reliable_gendered_noun(
    source: SourceAnalysis, mention: Mention, tokens: Tokens, matches: Mapping[Mention, NounMatch]
) -> bool:
    """Return whether `matches` has the translation of the lexically gendered `mention`.

    Systems rarely misgender a noun like "sister". "Hermanos" is more likely a free translation or another person.
    """
    match = matches[mention]
    has_competitor = any(
        other.kind == "noun" and other not in matches and _may_share_noun(mention, other)
        for other in source.find_nearby_mentions(mention.first_index, 30)
    )
    return match.is_listed and not (
        source.has_only_weak_cues(mention)
        or has_competitor
        or _is_too_distant(source, mention, tokens, match.token_index)
        or _mentions_other_gender(source, mention)
    )


def _is_too_distant(source: SourceAnalysis, mention: Mention, tokens: Tokens, noun_index: int) -> bool:
    """Return whether the relative position of `noun_index` in `tokens` is far from that of `mention`."""
    source_length = source.tokens.count + _LENGTH_SMOOTHING
    target_length = tokens.count + _LENGTH_SMOOTHING
    return abs(noun_index / target_length * source_length - mention.last_index) > 4 + target_length // 6


def _is_coordinated(source: SourceAnalysis, mention: Mention) -> bool:
    """Return whether "and" or "or" joins `mention` to another noun that does not state the same gender."""
    sentence = source.sentence
    if sentence.get_word_before(mention) in ("and", "or") and sentence.get_word_before(mention, 2).endswith(
        ("s", "men")
    ):
        other = sentence.mention_by_end.get(mention.start_index - 2)
        return other is None or other.gender != mention.gender
    other = sentence.mention_by_start.get(mention.last_index + 2)
    return (
        sentence.get_word_after(mention) in ("and", "or")
        and other is not None
        and other.gender != mention.gender
    )


def _may_share_noun(mention: Mention, other: Mention) -> bool:
    """Return whether the noun that is aligned with `mention` may translate `other`, or both: "kings and queens"."""
    if other.gender:
        return other.gender != mention.gender
    return other.plural == mention.plural and abs(other.last_index - mention.last_index) < 10


def _repeats_preposition(tokens: Tokens, start: int) -> bool:
    """Return whether the phrase at `start` repeats a preposition after a comma.

    This matches "a la señora Haug, al presidente y a ...", where an apposition was translated as a list.
    """
    if tokens.get_previous_word(start) == ",":
        return tokens.get_word(start) in ("al", "del")
    return tokens.get_previous_word(start, 2) == "," and tokens.get_previous_word(start) in ("a", "de")


def _mentions_other_gender(source: SourceAnalysis, mention: Mention) -> bool:
    """Return whether "male" or "female" near `mention` contradicts its gender and modifies no other person.

    Examples are "male and female servants" and "a woman needs male permission", but not "a female pilot and a
    male cook".
    """
    other_adjective = "male" if mention.gender == "f" else "female"
    other_mentions = [
        other
        for other in source.find_nearby_mentions(mention.first_index, 30)
        if other.cue and other.lemma != mention.lemma
    ]
    modifier_indices = {
        other.first_index - 1
        for other in other_mentions
        if other.kind == "noun" and not (other.plural or mention.plural)
    }
    start = max(mention.first_index - 30, 0)
    indexed_words = enumerate(source.tokens.get_words(start, mention.first_index + 30), start)
    return any(word == other_adjective and index not in modifier_indices for index, word in indexed_words)


def _lacks_name(source: SourceAnalysis, mention: Mention, tokens: Tokens, index: int) -> bool:
    """Return whether the name after `mention` is missing near the target noun at `index`.

    The noun for "President Ada Byron" must be near "Byron"; any other "presidente" is a different person.
    """
    source_tokens = source.tokens
    first_index = mention.last_index + 1 + (source_tokens.get_next_word(mention.last_index) in (",", "."))
    name = source.sentence.mention_by_start.get(first_index)
    if (
        name
        and name.kind == "name"
        and name.person_id == mention.person_id
        and name.first_index < name.last_index
    ):
        last_index = name.last_index  # a first name alone may be translated: "John", "Juan"
    elif mention.lemma in en.COURTESY_TITLES and _is_surname(source, first_index):
        last_index = first_index
    else:
        return False
    name_words = set(map(strip_accents, source_tokens.get_words(first_index, last_index + 1)))
    return name_words.isdisjoint(map(strip_accents, tokens.get_words(index - 8, index + 12)))


def _is_surname(source: SourceAnalysis, index: int) -> bool:
    word = source.tokens.get_word(index)
    is_name_like = (
        word not in en.FUNCTION_WORDS
        and not en.lemmatize_person_noun(word)
        and source.tokens.get_previous_word(index) != ","
    )
    return is_name_like and source.tokens.is_title_case(index)


def _is_plausible_person_noun(
    source: SourceAnalysis, mention: Mention, tokens: Tokens, index: int, phrase: NounPhrase
) -> bool:
    """Return whether the token at `index`, which was aligned only by position, can denote a person."""
    word, source_word = tokens.get_word(index), source.tokens.get_word(mention.last_index)
    if get_spanish_lexicon().find_noun(word) or infer_unlisted_noun(word, source_word):
        return True
    # A loanword keeps its form ("la coach"), and an adjective may be nominalised ("la italiana").
    return tokens.get_word(phrase.start_index) in DETERMINERS and (
        word == source_word or get_adjective_forms(word) is not None
    )


def _has_person_sense(source_determiner: str, tokens: Tokens, phrase: NounPhrase) -> bool:
    """Reject the inanimate senses in "estudia física" for "he is a physicist", and in "está en la policía"."""
    previous_word = tokens.get_word(es.skip_adverbs_backward(tokens, phrase.start_index - 1))
    first_word = tokens.get_word(phrase.start_index)
    if first_word in ("la", "las"):
        return source_determiner == "the" and previous_word != "en"
    if es.is_determiner(first_word):
        return source_determiner in en.DETERMINERS
    return previous_word in LANGUAGE.copulas or previous_word in ("como", "soy", "fui", ",", "y", "e")
