"""Insert gender tags into English text, from source cues for inference or from its translation for training."""

from collections.abc import Collection

from equimt_core.tokenizer.tags import PERSON_TAGS, SPEAKER_TAGS, insert_tags, remove_tags
from equimt_gender.english import find_people, find_speaker, has_speaker
from equimt_gender.english.ambiguous_pronouns import AmbiguousPronoun, find_excluded_spans
from equimt_gender.english.resolver import get_speaker_gender, is_person_noun, resolve_with_speaker
from equimt_gender.lexicon import Gender
from equimt_gender.scorer import Scorer
from equimt_gender.spanish.reinflection import read_speaker_gender
from equimt_gender.tokens import Tokens


def tag_source(line: str, tag_kinds: Collection[str], default_gender: Gender | None = None) -> str:
    """Return `line` with a tag of each of `tag_kinds` for every gender that it states.

    A person of unstated gender is tagged with `default_gender`, or not at all if that is None.
    """
    line, tags = remove_tags(line), []
    tokens, ambiguous_pronouns = Tokens(line), list[AmbiguousPronoun]()
    mentions = resolve_with_speaker(tokens, ambiguous_pronouns.append if default_gender else None)
    has_speaker_mention = "speaker" in tag_kinds and any(mention.is_speaker for mention in mentions)
    if has_speaker_mention and (gender := get_speaker_gender(mentions) or default_gender):
        tags.append((0, SPEAKER_TAGS[gender]))
    if "people" in tag_kinds:
        excluded_spans = (
            find_excluded_spans(default_gender, tokens, mentions, ambiguous_pronouns)
            if default_gender
            else set()
        )
        for noun in filter(is_person_noun, mentions):
            span = tokens.get_span(noun.first_index, noun.last_index)
            if gender := noun.gender or (None if span in excluded_spans else default_gender):
                tags.append((span[0], PERSON_TAGS[gender]))
    return insert_tags(line, tags)


def tag_pair(source: str, target: str, tag_kinds: Collection[str], scorer: Scorer, tag_unstated: bool) -> str:
    """Return `source` tagged with the genders that `target` marks, so that a model learns to follow the tags.

    A gender that `source` does not state is tagged only if `tag_unstated` is true, because the model must also
    learn to translate untagged input.
    Only `tag_kinds` are tagged. `scorer` reads the gender of each person in `target`.
    """
    source, tags = remove_tags(source), []
    if "speaker" in tag_kinds and (gender := _read_tagged_speaker_gender(source, target, tag_unstated)):
        tags.append((0, SPEAKER_TAGS[gender]))
    if "people" in tag_kinds:
        people = [person for person in find_people(source) if person.gender or tag_unstated]
        readings = scorer.read_spans(source, [person.span for person in people], target) if people else []
        for person, reading in zip(people, readings, strict=True):
            if gender := reading.gender if reading.gender in ("f", "m") else person.gender:
                tags.append((person.span[0], PERSON_TAGS[gender]))
    return insert_tags(source, tags)


def _read_tagged_speaker_gender(source: str, target: str, tag_unstated: bool) -> Gender | None:
    """Return the speaker's gender as `target` marks it or `source` states it, or None if it is not to be tagged."""
    if not has_speaker(source):
        return None
    stated_gender = find_speaker(source)
    if not stated_gender and not tag_unstated:
        return None
    return read_speaker_gender(target, source=source) or stated_gender
