"""Find residual nouns that may denote another role of a person."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.lexicon import Gender
from equimt_gender.spanish.residuals.context import MAX_TOKEN_DISTANCE, Residual
from equimt_gender.spanish.residuals.contradictions import is_marked_person_noun
from equimt_gender.spanish.sentence_pair import Bitext


def merge_optional_roles(bitext: Bitext, gender: Gender) -> None:
    """Link "as chairwoman" to the subject in `bitext`, so that "presidente" changes with its other words.

    The role and the subject must both have `gender`.
    """
    for mention, phrase in bitext.phrases.items():
        is_optional = phrase.agreeing_words and all(
            forms.is_optional for forms in phrase.agreeing_words.values()
        )
        if is_optional and mention.gender == gender and _is_role(bitext, mention):
            subject = bitext.source.find_preceding_subject(mention.first_index)
            if subject and subject.gender == gender:
                bitext.source.merge_mentions(mention, subject)


def _is_role(bitext: Bitext, mention: Mention) -> bool:
    """Return whether the singular `mention` follows "as" or a copula, and its subject is no noun of unstated gender."""
    sentence = bitext.source.sentence
    previous_word = sentence.tokens.get_word(sentence.find_previous_non_adverb(mention.start_index))
    if mention.plural or mention in sentence.subjects:
        return False
    if previous_word in en.COPULAS:
        subject = sentence.find_subject(sentence.find_previous_non_adverb(mention.start_index))
        return subject is None or subject.kind != "noun" or subject.gender is not None
    return previous_word == "as"


def find_unlinked_role(bitext: Bitext, index: int, old_gender: Gender) -> Residual | None:
    """Return a residual if the noun at `index` of `bitext` is an unlinked predicate nominal of `old_gender`."""
    mention = bitext.aligned_mentions[index]
    if (
        mention.gender
        or mention in bitext.source.overridden_mentions
        or not is_marked_person_noun(bitext, index, old_gender)
    ):
        return None
    is_role = _is_role(bitext, mention) or (
        bitext.tokens.get_previous_word(index) in ("como", "ser") and not mention.plural
    )
    return Residual({}) if is_role or _may_be_apposition(bitext, mention) else None


def _may_be_apposition(bitext: Bitext, mention: Mention) -> bool:
    """Return whether the singular `mention` is next to a comma, a name or another noun, or continues a role list."""
    sentence = bitext.source.sentence
    if mention.plural:
        return False
    following_mentions = sentence.get_mentions_between(mention.last_index + 1, mention.last_index + 4)
    if following_mentions and sentence.get_words_between(mention, following_mentions[0]) in ([], [","]):
        return following_mentions[0].kind != "pronoun" and not sentence.is_possessive(following_mentions[0])
    previous_word = sentence.tokens.get_word(sentence.find_previous_non_adverb(mention.start_index))
    if mention in sentence.subjects or previous_word not in (",", "(", "/", "and", "later"):
        return (
            mention.first_index - 1 in sentence.mention_by_end and mention.start_index == mention.first_index
        )
    earlier_mentions = sentence.get_mentions_between(
        mention.start_index - MAX_TOKEN_DISTANCE, mention.start_index
    )
    return previous_word != "and" or any(_is_role(bitext, other) for other in earlier_mentions)
