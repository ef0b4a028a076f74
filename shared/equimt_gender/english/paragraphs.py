"""Resolve each sentence of a segment separately, so that no sentence overrides a gender that another states."""

from collections.abc import Callable, Iterable
from copy import copy
from itertools import pairwise

from equimt_gender.confidence import get_lowest_confidence
from equimt_gender.english.mentions import Cue, Mention
from equimt_gender.english.word_classes import GENDERED_PRONOUNS
from equimt_gender.sentence_splitting import find_sentence_starts, get_sentence_offset
from equimt_gender.tokens import Tokens


def resolve_by_sentence(
    text: str, tokens: Tokens, segment_mentions: list[Mention], resolve: Callable[[Tokens], list[Mention]]
) -> list[Mention]:
    """Return the mentions that `resolve` finds in each sentence, with indices into the segment's `tokens`.

    `segment_mentions` were resolved over the whole of `text`. They supply the genders that a sentence leaves open.
    """
    starts = find_sentence_starts(text, tokens) if len(segment_mentions) > 1 else [0]
    if len(starts) == 1:
        return segment_mentions
    offsets = [*(get_sentence_offset(tokens, start) for start in starts), len(text)]
    sentences = [
        shift_mentions(resolve(Tokens(text[left:right])), start)
        for start, (left, right) in zip(starts, pairwise(offsets), strict=True)
    ]
    by_last_index = {mention.last_index: mention for mention in segment_mentions}
    for previous_mentions, mentions in pairwise([[], *sentences]):
        has_one_person = sum(mention.kind != "name" or bool(mention.gender) for mention in mentions) == 1
        for mention in mentions:
            repeated_noun = (
                _find_repeated_noun(tokens, mention, previous_mentions) if has_one_person else None
            )
            if context := repeated_noun or by_last_index.get(mention.last_index):
                _apply_context(mention, context)
    return [mention for mentions in sentences for mention in mentions]


def _apply_context(mention: Mention, context: Mention) -> None:
    if mention.gender is None:
        mention.copy_gender(context)
        mention.cue = context.cue
    elif mention.lemma in GENDERED_PRONOUNS:  # an earlier sentence may make it generic
        mention.confidence = get_lowest_confidence((mention.confidence, context.confidence))


def _find_repeated_noun(tokens: Tokens, mention: Mention, previous_mentions: list[Mention]) -> Mention | None:
    """Return the previous sentence's mention with a gender that the definite phrase `mention` repeats."""
    phrase = tokens.get_words(mention.start_index, mention.end_index)
    if mention.kind != "noun" or mention.plural or phrase[0] not in ("the", "my", "your", "our"):
        return None
    same_lemma = [other for other in previous_mentions if other.lemma == mention.lemma]
    if len(same_lemma) != 1 or same_lemma[0].gender is None:
        return None
    return (
        same_lemma[0]
        if tokens.get_words(same_lemma[0].start_index, same_lemma[0].end_index) == phrase
        else None
    )


def shift_mentions(mentions: Iterable[Mention], token_count: int) -> list[Mention]:
    """Return copies of `mentions` with `token_count` added to each token index."""
    copies = list(map(copy, mentions))
    for mention in copies:
        mention.start_index += token_count
        mention.first_index += token_count
        mention.last_index += token_count
        mention.person_id += token_count
        mention.cue = mention.cue and Cue(mention.cue.kind, mention.cue.token_index + token_count)
    return copies
