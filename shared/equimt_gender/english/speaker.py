"""Find first-person mentions, and link them to the other mentions of the speaker."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.names import follows_name_word
from equimt_gender.english.syntax import QUOTES, Sentence
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens, compute_quotation_mask

_NUMBERED_NOUNS = parse_word_set(
    "act book chapter class grade level part phase section stage title type volume war"
)
_SPEECH_VERBS = en.build_verb_forms(
    "add answer ask explain recall shout whisper", "replied replies say says said told wrote"
)


def is_first_person(tokens: Tokens, index: int) -> bool:
    """Return whether `index` of `tokens` is a first-person pronoun, unlike in "Elizabeth I", "I/O" or "a coal mine"."""
    word, previous_word, next_word = (
        tokens.get_word(index),
        tokens.get_previous_word(index),
        tokens.get_next_word(index),
    )
    if word == "mine":
        return previous_word in en.COPULAS or previous_word in ("are", "were", "of", "than", "s")
    if word != "i":
        return word in en.FIRST_PERSON_PRONOUNS
    if next_word in (")", "/") or (next_word == "." and previous_word not in en.FUNCTION_WORDS):
        return False
    if next_word in ("am", "have") or (next_word == "'" and tokens.get_next_word(index, 2) != "s"):
        return True
    return not _is_roman_numeral(tokens, index)


def _is_roman_numeral(tokens: Tokens, index: int) -> bool:
    """Return whether the "I" at `index` is a Roman numeral.

    This matches the "I" of "Elizabeth I" and "World War I", but not of "the book I read".
    """
    previous_word = tokens.get_previous_word(index)
    if follows_name_word(tokens, index) and (
        previous_word in en.FIRST_NAMES or tokens.is_title_case(index + 1)
    ):
        return True
    return previous_word in _NUMBERED_NOUNS and tokens.get_previous_word(index, 2) not in en.DETERMINERS


def build_speaker_mention(tokens: Tokens, index: int) -> Mention:
    """Return the first-person mention at `index` of `tokens`, with any gender that its predicate states."""
    speaker = Mention("pronoun", index, index, tokens.get_word(index))
    predicate_index = index + (2 if tokens.get_next_word(index) in ("am", "was") else 3)
    if tokens.get_previous_word(predicate_index) in ("am", "was", "m") and (
        gender := en.get_predicate_gender(tokens, predicate_index)
    ):
        speaker.set_gender(gender, "modifier", predicate_index)
    return speaker


def find_speaker_links(sentence: Sentence) -> Iterator[tuple[Mention, Mention]]:
    """Yield pairs of coreferent mentions for the first-person pronouns of `sentence`.

    Consecutive pronouns corefer, except that one inside a quotation refers to the quoted speaker.
    """
    speakers = [mention for mention in sentence.mentions if mention.is_speaker]
    if not speakers:
        return
    quotation_mask = compute_quotation_mask(sentence.words)
    quoted_pronouns = [speaker for speaker in speakers if quotation_mask[speaker.first_index]]
    yield from pairwise(speaker for speaker in speakers if not quotation_mask[speaker.first_index])
    if quoted_pronouns:
        has_unquoted_pronoun = len(quoted_pronouns) < len(speakers)
        yield from _link_quoted_pronouns(sentence, quoted_pronouns, quotation_mask, has_unquoted_pronoun)
    for speaker in speakers:
        if name := _find_speaker_name(sentence, speaker):
            yield speaker, name


def _link_quoted_pronouns(
    sentence: Sentence, pronouns: list[Mention], quotation_mask: list[bool], has_unquoted_pronoun: bool
) -> Iterator[tuple[Mention, Mention]]:
    """Link the first-person `pronouns` of a single quotation to its speaker or, without one, to each other."""
    quoted_speakers = [
        mention
        for mention in sentence.mentions
        if not quotation_mask[mention.first_index] and _is_quoted_speaker(sentence, mention)
    ]
    quotation_count = sum(is_quoted for is_quoted, _ in groupby(quotation_mask))
    if len(quoted_speakers) == 1 and sum(word in QUOTES for word in sentence.words) == 2:
        yield from ((quoted_speakers[0], pronoun) for pronoun in pronouns)
    elif not quoted_speakers and not has_unquoted_pronoun and quotation_count == 1:
        yield from pairwise(pronouns)


def _is_quoted_speaker(sentence: Sentence, person: Mention) -> bool:
    """Return whether `person` is the speaker of a quotation.

    This matches `Ada said, "..."` and `"...," said Ada`.
    """
    is_inverted = (
        sentence.get_word_before(person) in _SPEECH_VERBS and sentence.get_word_before(person, 2) in QUOTES
    )
    return not person.plural and (
        is_inverted or (person in sentence.subjects and sentence.get_word_after(person) in _SPEECH_VERBS)
    )


def _find_speaker_name(sentence: Sentence, speaker: Mention) -> Mention | None:
    """Return the name in "I'm Ada" or "my name is Ada"."""
    introductions = (["am"], ["'", "m"]) if speaker.lemma == "i" else (["name", "is"], ["name", "'", "s"])
    for linking_words in introductions:
        name = sentence.get_mention_after(speaker, len(linking_words) + 1)
        if (
            name
            and sentence.get_words_after(speaker, len(linking_words)) == linking_words
            and not sentence.is_possessive(name)
        ):
            return name if name.kind == "name" or name.lemma in en.COURTESY_TITLES else None
    return None
