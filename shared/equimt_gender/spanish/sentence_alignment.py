"""Provide each sentence of a segment with its context: the speaker, the addressee and the user's overrides."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import chain

from equimt_gender.english.mentions import Mention
from equimt_gender.english.resolver import Resolution
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.lexicon import Gender, Span
from equimt_gender.scoring.sentence_alignment import SentencePair


class SegmentContext:
    """The analysis of a whole segment, from which that of each sentence is built."""

    def __init__(
        self, resolution: Resolution, overrides: Mapping[Span, Gender | None], speaker: Gender | None
    ) -> None:
        self.segment = SourceAnalysis(resolution, overrides, speaker)
        self._is_speaker_provided = speaker is not None
        self._overrides, self._override_spans = overrides, sorted(overrides)

    def build_source(self, pair: SentencePair) -> SourceAnalysis:
        """Return a new `SourceAnalysis` for `pair`. Parsing a translation mutates it, so it cannot be reused."""
        offset, spans = pair.source_offset, self._override_spans
        left, right = (bisect_left(spans, (bound,)) for bound in (offset, offset + len(pair.source.text)))
        overrides = {
            (start - offset, end - offset): self._overrides[start, end] for start, end in spans[left:right]
        }
        sentence = SourceAnalysis(pair.source, overrides, self.segment.speaker.gender)
        if self.segment.speaker.gender:
            sentence.speaker.confidence = self.segment.speaker.confidence
        if addressee := self.segment.find_greeted_person(pair.token_offset):
            sentence.previous_addressee.copy_gender(addressee)
        return sentence

    def find_mention(self, pair: SentencePair, sentence: SourceAnalysis, mention: Mention) -> Mention:
        """Return the segment's mention for a `mention` of `sentence`, which was built from `pair`."""
        if mention is sentence.speaker:
            return self.segment.speaker
        if mention is sentence.previous_addressee:
            return self.segment.find_greeted_person(pair.token_offset) or self.segment.previous_addressee
        return self.segment.sentence.mention_by_end[mention.last_index + pair.token_offset]

    def find_cue(self, person: Mention, coreferent_mentions: Iterable[Mention]) -> Span | None:
        """Return the span of the word that states the gender of `person`, or None if the user provided it.

        `coreferent_mentions` are searched before the segment's other mentions of the person.
        """
        segment = self.segment
        if self._is_speaker_provided and person.person_id == segment.speaker.person_id:
            return None
        mentions = chain([person], coreferent_mentions, segment.get_coreferent_mentions(person))
        cue_mention = next(
            (mention for mention in mentions if mention.cue or mention in segment.overridden_mentions), None
        )
        return (
            segment.tokens.spans[cue_mention.cue.token_index]
            if cue_mention and cue_mention.cue and cue_mention not in segment.overridden_mentions
            else None
        )
