"""Align the sentences of a segment with those of its translation, by length and shared words."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from heapq import nsmallest
from itertools import pairwise
from math import inf
from typing import NamedTuple

from equimt_gender.english.mentions import Mention
from equimt_gender.english.paragraphs import shift_mentions
from equimt_gender.english.resolver import Resolution
from equimt_gender.languages.base import Language
from equimt_gender.languages.registry import load_language
from equimt_gender.lexicon import strip_accents
from equimt_gender.noun_index import NounLexicon, load_noun_lexicon
from equimt_gender.scoring.translator_notes import strip_note
from equimt_gender.sentence_splitting import find_sentence_starts, get_sentence_offset
from equimt_gender.tokens import Tokens

_PAIR_SIZES = ((1, 0), (0, 1), *((1, count) for count in range(1, 7)), (2, 1), (2, 2), (2, 3), (3, 1), (3, 2))
"""The possible numbers of source sentences and target units in a pair. A unit is a sentence or a clause."""
_OMISSION_PENALTY = 8
_MERGE_PENALTY = 3
"""For each sentence boundary inside a pair."""
_CLAUSE_PENALTY = 1.5
"""For a pair that ends inside a target sentence."""
_MAX_MERGED_SENTENCES = 3
_MAX_LENGTH_COST = 2 * _OMISSION_PENALTY
"""Above this, a pair is worse than two omissions, and its anchors are not compared."""
_BEAM_SIZE = 6
_ANCHOR_REWARD = 2
_PREFIX_LENGTH = 4
_COMPOUND_SENTENCE_PATTERN = re.compile(r";|, (?:and|but)\b")


class SentencePair(NamedTuple):
    """One or more source sentences and their translation, with their offsets in the segment."""

    source: Resolution
    """Its token indices are relative to the pair. The index of a cue in another pair is -1."""
    translation: str
    token_offset: int
    """The index in the segment of the source's first token."""
    source_offset: int
    target_offset: int


class AlignedSegment:
    """A resolved `source` and its `translation` into `lang`. The scorer and the repair share its sentence pairs."""

    def __init__(self, source: Resolution, translation: str, lang: str) -> None:
        self.source, self.lang, self._full_translation = source, lang, translation

    @cached_property
    def translation(self) -> str:
        """The translation without a trailing translator's note."""
        return strip_note(self.source.text, self._full_translation)

    @cached_property
    def pairs(self) -> list[SentencePair]:
        """The sentence pairs, which cover the source and `translation` in order."""
        return list(_align_sentences(self.source, self.translation, self.lang))

    def replace_translation(self, translation: str) -> "AlignedSegment":
        """Return the segment for the same source and `translation`. It is this one if the aligned text is equal."""
        if translation == self._full_translation:
            return self
        segment = AlignedSegment(self.source, translation, self.lang)
        return self if segment.translation == self.translation else segment


class _Sentences(NamedTuple):
    """The sentence boundaries and anchor words of one text."""

    starts: list[int]
    """Token indices, followed by the token count."""
    offsets: list[int]
    """Character offsets, followed by the text's length."""
    anchors: list[set[str]]
    """For each sentence, the word prefixes and target-language nouns that its translation may share."""
    clause_indices: frozenset[int] = frozenset()
    """The indices of the units that start inside a sentence."""
    compound_indices: frozenset[int] = frozenset()
    """The indices of the source sentences with coordinated clauses, which a translator is likely to split."""

    def merge_anchors(self, start: int, end: int) -> set[str]:
        """Return the union of the anchors of the sentences from `start` up to `end`."""
        return self.anchors[start] if end == start + 1 else set().union(*self.anchors[start:end])


def _align_sentences(source: Resolution, translation: str, lang: str) -> Iterator[SentencePair]:
    """Yield pairs that cover both texts in order.

    A sentence that the translator split stays one pair. So do merged sentences without a clear clause boundary.
    """
    source_starts = find_sentence_starts(source.text, source.tokens)
    if len(source_starts) == 1:
        yield SentencePair(source, translation, 0, 0, 0)
        return
    target_tokens = Tokens(translation)
    target_starts = set(find_sentence_starts(translation, target_tokens))
    clause_starts = set(_find_clause_starts(target_tokens, load_language(lang))) - target_starts
    starts = sorted(target_starts | clause_starts)
    if len(starts) == 1 or len(source_starts) > _MAX_MERGED_SENTENCES * len(starts):
        yield SentencePair(source, translation, 0, 0, 0)
        return
    sources = _build_sentences(source.text, source.tokens, source_starts)
    compounds = (
        bisect_left(sources.offsets, match.end()) - 1
        for match in _COMPOUND_SENTENCE_PATTERN.finditer(source.text)
    )
    sources = sources._replace(compound_indices=frozenset(compounds))
    clause_indices = frozenset(index for index, start in enumerate(starts) if start in clause_starts)
    targets = _build_sentences(translation, target_tokens, starts)._replace(clause_indices=clause_indices)
    _add_noun_anchors(sources, source.mentions, targets, target_tokens, load_noun_lexicon(lang))
    for (first, target_first), (end, target_end) in pairwise(_find_path(sources, targets)):
        sentence, offset = _slice_source(source, sources, first, end), targets.offsets[target_first]
        target = translation[offset : targets.offsets[target_end]]
        yield SentencePair(sentence, target, sources.starts[first], sources.offsets[first], offset)


def _find_clause_starts(tokens: Tokens, language: Language) -> Iterator[int]:
    """Yield the token index after each semicolon, and after each comma and "and" that no adjective follows."""
    for index in range(2, tokens.count):
        is_coordinated = (
            tokens.get_previous_word(index, 2) == ","
            and tokens.get_previous_word(index) in language.coordinators
        )
        if tokens.get_previous_word(index) == ";" or (
            is_coordinated and language.get_adjective_gender(tokens.get_word(index)) in (None, "n")
        ):
            yield index


def _build_sentences(text: str, tokens: Tokens, starts: list[int]) -> _Sentences:
    offsets = [*(get_sentence_offset(tokens, start) for start in starts), len(text)]
    bounds = [*starts, tokens.count]
    anchors = [
        {
            strip_accents(word)[:_PREFIX_LENGTH]
            for word in tokens.get_words(start, end)
            if len(word) >= _PREFIX_LENGTH or word.isdigit() or word == "?"
        }
        for start, end in pairwise(bounds)
    ]
    return _Sentences(bounds, offsets, anchors)


def _add_noun_anchors(
    sources: _Sentences,
    mentions: list[Mention],
    targets: _Sentences,
    target_tokens: Tokens,
    nouns: NounLexicon,
) -> None:
    for anchors, (start, end) in zip(sources.anchors, pairwise(sources.starts), strict=True):
        for mention in _get_mentions(mentions, start, end):
            anchors |= nouns.get_listed_forms(mention.lemma)
    for anchors, (start, end) in zip(targets.anchors, pairwise(targets.starts), strict=True):
        anchors.update(
            noun.form for noun in map(nouns.find_noun, target_tokens.get_words(start, end)) if noun
        )


def _get_mentions(mentions: list[Mention], start: int, end: int) -> list[Mention]:
    left, right = (
        bisect_left(mentions, index, key=lambda mention: mention.last_index) for index in (start, end)
    )
    return mentions[left:right]


def _slice_source(source: Resolution, sentences: _Sentences, first: int, end: int) -> Resolution:
    """Return the sentences from index `first` up to `end`, with their own token indices."""
    text, start = source.text[sentences.offsets[first] : sentences.offsets[end]], sentences.starts[first]
    tokens = Tokens(text)
    mentions = shift_mentions(_get_mentions(source.mentions, start, sentences.starts[end]), -start)
    for mention in mentions:
        if mention.cue and not 0 <= mention.cue.token_index < tokens.count:
            mention.cue = mention.cue._replace(token_index=-1)
    return Resolution(text, tokens, mentions)


def _find_path(sources: _Sentences, targets: _Sentences) -> list[tuple[int, int]]:
    """Return the (source, target) sentence indices of the pair boundaries, from (0, 0) to the sentence counts.

    This is a beam search over anti-diagonals, so its time is linear in the number of sentences.
    """
    goal = len(sources.anchors), len(targets.anchors)
    length_ratio = min(max(targets.offsets[-1] / sources.offsets[-1], 0.9), 1.4)
    costs: list[dict[tuple[int, int], float]] = [{} for _ in range(sum(goal) + 1)]
    costs[0][0, 0] = 0
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for diagonal in costs:
        for start in nsmallest(_BEAM_SIZE, diagonal, key=diagonal.__getitem__):
            for source_count, target_count in _PAIR_SIZES:
                end = start[0] + source_count, start[1] + target_count
                if end[0] > goal[0] or end[1] > goal[1]:
                    continue
                cost = diagonal[start] + _compute_cost(sources, targets, start, end, length_ratio)
                if cost < costs[sum(end)].get(end, inf):
                    costs[sum(end)][end], previous[end] = cost, start
    path = [goal]
    while path[-1] in previous:
        path.append(previous[path[-1]])
    return path[::-1]


def _compute_cost(
    sources: _Sentences,
    targets: _Sentences,
    start: tuple[int, int],
    end: tuple[int, int],
    length_ratio: float,
) -> float:
    """Return the cost of a pair: its penalties and length difference, minus a reward for shared anchors."""
    (first, target_first), (source_end, target_end) = start, end
    if first == source_end or target_first == target_end:
        return _OMISSION_PENALTY
    expected_length = (sources.offsets[source_end] - sources.offsets[first]) * length_ratio
    length = targets.offsets[target_end] - targets.offsets[target_first]
    cost = (length - expected_length) ** 2 / (2 * (length + expected_length))
    if cost > _MAX_LENGTH_COST:
        return cost
    inner_boundaries = set(range(target_first + 1, target_end)) - targets.clause_indices
    split_count = max(len(inner_boundaries) - (first in sources.compound_indices), 0)
    cost += _MERGE_PENALTY * (source_end - first - 1 + split_count)
    cost += _CLAUSE_PENALTY * (target_end in targets.clause_indices)
    shared_anchors = sources.merge_anchors(first, source_end) & targets.merge_anchors(
        target_first, target_end
    )
    return cost - _ANCHOR_REWARD * len(shared_anchors)
