"""Find the people in English text, and resolve the gender that the text states for each."""

from itertools import starmap
from typing import NamedTuple

from equimt_gender.confidence import Confidence
from equimt_gender.english.ambiguous_pronouns import AmbiguousPronoun, AntecedentSelector, select_antecedent
from equimt_gender.english.anaphora import find_binder
from equimt_gender.english.animacy import is_non_person_noun
from equimt_gender.english.apposition import find_description_links
from equimt_gender.english.genericity import may_be_generic
from equimt_gender.english.grading import grade_cues, propagate_confidence
from equimt_gender.english.mentions import CoreferenceCluster, CoreferenceLink, CueKind, Mention
from equimt_gender.english.names import is_name_token, parse_name
from equimt_gender.english.noun_phrases import extend_phrase_start, find_noun_mentions
from equimt_gender.english.paragraphs import resolve_by_sentence
from equimt_gender.english.pronoun_resolution import find_antecedent, find_candidate_antecedents
from equimt_gender.english.speaker import build_speaker_mention, find_speaker_links, is_first_person
from equimt_gender.english.syntax import Sentence
from equimt_gender.english.word_classes import (
    AMBIGUOUS_PERSON_NOUNS,
    FIRST_PERSON_PRONOUNS,
    GENDERED_PRONOUNS,
    OFFICE_TITLES,
    get_preceding_title,
)
from equimt_gender.lexicon import Gender, Span
from equimt_gender.tokens import Tokens

__all__ = [
    "AmbiguousPronoun",
    "AntecedentSelector",
    "Person",
    "Resolution",
    "find_antecedents",
    "find_people",
    "find_speaker",
    "has_speaker",
    "resolve_segment",
]
_HEDGES = frozenset((",", "(", "maybe", "perhaps", "possibly"))


class Person(NamedTuple):
    """A person noun of the source, with its resolved gender and the cue that states it."""

    text: str
    span: Span
    lemma: str
    """The lower-case singular, as in the lexicons."""
    plural: bool
    gender: Gender | None
    """The gender in the most probable reading. None if there is no cue, or if several readings are equally probable."""
    cue: CueKind | None
    cue_span: Span | None
    confidence: Confidence | None = None
    """None if `gender` is None."""


class Resolution(NamedTuple):
    """A segment with its resolved mentions. Consumers share it, so they must not modify the mentions."""

    text: str
    tokens: Tokens
    mentions: list[Mention]
    """In text order, including first-person mentions."""


def resolve_segment(segment: str | Resolution, selector: AntecedentSelector | None = None) -> Resolution:
    """Resolve `segment`, or return it unchanged if it is already a `Resolution`.

    A segment of several sentences takes two passes: the pass over the whole text finds links between sentences,
    and the pass over each sentence finds the genders that take precedence. `selector` resolves ambiguous pronouns.
    """
    if isinstance(segment, Resolution):
        return segment
    tokens = Tokens(segment)
    mentions = resolve_with_speaker(tokens, selector)
    return Resolution(segment, tokens, resolve_by_sentence(segment, tokens, mentions, resolve_with_speaker))


def find_people(sentence: str | Resolution, selector: AntecedentSelector | None = None) -> list[Person]:
    """Return the people that `sentence` mentions with a noun, in order.

    `selector` resolves the pronouns that the rules leave ambiguous.
    """
    text, tokens, mentions = resolve_segment(sentence, selector)
    return [build_person(text, tokens, mention) for mention in mentions if is_person_noun(mention)]


def find_antecedents(sentence: str, pronoun: Span, selector: AntecedentSelector | None = None) -> list[Span]:
    """Return the spans of the earlier nouns and names in `sentence` that corefer with the span `pronoun`.

    The list is empty if the pronoun is unresolved. `selector` resolves ambiguous pronouns.
    """
    tokens = Tokens(sentence)
    mentions = {
        mention.get_span(tokens): mention for mention in resolve_third_person_mentions(tokens, selector)
    }
    person_id = mentions[pronoun].person_id if pronoun in mentions else None
    coreferent_spans = (
        span
        for span, mention in mentions.items()
        if mention.person_id == person_id and mention.kind != "pronoun"
    )
    return [span for span in coreferent_spans if span < pronoun]


def has_speaker(sentence: str) -> bool:
    """Return whether `sentence` has "I", "me", "my", "mine" or "myself"."""
    tokens = Tokens(sentence)
    return any(
        word in FIRST_PERSON_PRONOUNS and is_first_person(tokens, index)
        for index, word in enumerate(tokens.words)
    )


def find_speaker(sentence: str) -> Gender | None:
    """Return the gender that `sentence` states for its speaker, if any: "I am a mother", "My name is Ada"."""
    tokens = Tokens(sentence)
    if FIRST_PERSON_PRONOUNS.isdisjoint(tokens.words):
        return None
    return get_speaker_gender(resolve_with_speaker(tokens))


def get_speaker_gender(mentions: list[Mention]) -> Gender | None:
    """Return the gender of the first-person `mentions`, or None if it is unstated or they disagree."""
    genders = {mention.gender for mention in mentions if mention.is_speaker}
    return genders.pop() if len(genders) == 1 else None


def is_person_noun(mention: Mention) -> bool:
    """Return whether `mention` is a noun that has a gender or has no common non-person sense."""
    return mention.kind == "noun" and (
        mention.gender is not None or mention.lemma not in AMBIGUOUS_PERSON_NOUNS
    )


def build_person(sentence: str, tokens: Tokens, mention: Mention) -> Person:
    """Return the `Person` for a resolved `mention` in the `tokens` of `sentence`."""
    start, end = span = mention.get_span(tokens)
    cue, cue_span = (mention.cue.kind, tokens.spans[mention.cue.token_index]) if mention.cue else (None, None)
    confidence = mention.confidence if mention.gender else None
    return Person(
        sentence[start:end], span, mention.lemma, mention.plural, mention.gender, cue, cue_span, confidence
    )


def resolve_third_person_mentions(
    tokens: Tokens, selector: AntecedentSelector | None = None
) -> list[Mention]:
    """Return the result of `resolve_with_speaker` for `tokens` and `selector`, without the first-person mentions."""
    return [mention for mention in resolve_with_speaker(tokens, selector) if not mention.is_speaker]


def resolve_with_speaker(tokens: Tokens, selector: AntecedentSelector | None = None) -> list[Mention]:
    """Return all person mentions in `tokens`, each with the gender that any coreferent mention states.

    `selector` resolves the pronouns that the rules leave ambiguous.
    """
    mentions = _find_mentions(tokens)
    cues = [mention for mention in mentions if mention.gender]
    if not cues:
        return mentions
    sentence = Sentence(tokens, mentions)
    links = [*find_description_links(sentence), *starmap(CoreferenceLink, find_speaker_links(sentence))]
    clusters = {mention: CoreferenceCluster(mention, mention in sentence.subjects) for mention in mentions}
    for link in links:
        _merge_clusters(clusters, link.antecedent, link.anaphor)
    for index, mention in enumerate(mentions):
        if mention.lemma in GENDERED_PRONOUNS and (
            pronoun_link := _link_pronoun(sentence, index, clusters, selector)
        ):
            links.append(pronoun_link)
            _merge_clusters(clusters, pronoun_link.antecedent, mention)
    grade_cues(sentence, clusters, links)
    for cluster in set(clusters.values()):
        if len(cluster.mentions) > 1:
            _propagate_gender(tokens, cluster.mentions)
    propagate_confidence(cues, mentions, links)
    return mentions


def _link_pronoun(
    sentence: Sentence,
    mention_index: int,
    clusters: dict[Mention, CoreferenceCluster],
    selector: AntecedentSelector | None,
) -> CoreferenceLink | None:
    """Return the link from the most probable antecedent to the pronoun at `mention_index`, if any."""
    pronoun = sentence.mentions[mention_index]
    antecedent = find_antecedent(sentence, mention_index, clusters)
    if (
        antecedent
        and not antecedent.plural
        and (binder := find_binder(sentence, pronoun, clusters[antecedent], clusters))
    ):
        return CoreferenceLink(binder, pronoun)
    if selector and not antecedent:
        antecedent = select_antecedent(sentence, mention_index, clusters, selector)
    if antecedent is None or antecedent.plural:
        return None
    is_predicted = (
        selector
        and len(find_candidate_antecedents(sentence, mention_index, clusters)) > 1
        and not may_be_generic(sentence, antecedent)
    )
    return CoreferenceLink(antecedent, pronoun, "predicted" if is_predicted else "likely")


def _merge_clusters(
    clusters: dict[Mention, CoreferenceCluster], first_mention: Mention, second_mention: Mention
) -> None:
    larger, smaller = sorted(
        (clusters[first_mention], clusters[second_mention]), key=lambda cluster: -len(cluster.mentions)
    )
    if larger is not smaller:
        larger.merge_cluster(smaller)
        for mention in smaller.mentions:
            clusters[mention], mention.person_id = larger, larger.mentions[0].person_id


def _find_mentions(tokens: Tokens) -> list[Mention]:
    """Return the nouns, names, and first- and third-person singular pronouns in `tokens`, in order."""
    nouns = {noun.last_index: noun for noun in find_noun_mentions(tokens)}
    mentions = []
    name_end = 0
    words, surface_forms = tokens.words, tokens.surface_forms
    for index in range(tokens.count):
        word = words[index]
        if index < name_end:
            continue
        if word in GENDERED_PRONOUNS:
            if not _is_inclusive_pronoun(tokens, index):
                mentions.append(Mention("pronoun", index, index, word))
                mentions[-1].set_gender(GENDERED_PRONOUNS[word], "pronoun", index)
        elif word in FIRST_PERSON_PRONOUNS and is_first_person(tokens, index):
            mentions.append(build_speaker_mention(tokens, index))
        elif index in nouns and not _is_surname(tokens, index):
            extend_phrase_start(nouns[index], tokens, nouns)
            mentions.append(nouns[index])
        elif surface_forms[index][0].isupper() and is_name_token(tokens, index):
            name, name_end = parse_name(tokens, index, mentions[-1] if mentions else None, nouns)
            if name:
                mentions.append(name)
    return mentions


def _is_surname(tokens: Tokens, index: int) -> bool:
    """Return whether the noun at `index` is a surname after a title: "Mrs. Baker", but not "Madam President"."""
    return (
        bool(get_preceding_title(tokens, index))
        and tokens.is_title_case(index)
        and tokens.get_word(index) not in OFFICE_TITLES
    )


def _is_inclusive_pronoun(tokens: Tokens, pronoun_index: int) -> bool:
    """Return whether the pronoun is part of "he or she", "his/her" or "s/he", which state no gender."""
    for neighbors in (
        tokens.get_next_words(pronoun_index, 4),
        tokens.get_previous_words(pronoun_index, 4)[::-1],
    ):
        match [word for word in neighbors if word not in _HEDGES]:
            case ["or" | "/", other_word, *_] if other_word in GENDERED_PRONOUNS or other_word == "s":
                return True
    return False


def _propagate_gender(tokens: Tokens, mentions: list[Mention]) -> None:
    """Give coreferent `mentions` the gender of their cues, unless the cues conflict."""
    cue_mention = _select_cue_mention(tokens, mentions)
    gender, cue = (cue_mention.gender, cue_mention.cue) if cue_mention else (None, None)
    for mention in mentions:
        if mention.gender is None or (mention.is_weak and mention.gender != gender):
            mention.gender, mention.cue = gender, cue


def _select_cue_mention(tokens: Tokens, mentions: list[Mention]) -> Mention | None:
    """Return the one of the coreferent `mentions` with the strongest cue, or None if their cues conflict.

    Any other cue overrides a generic masculine noun such as "salesman".
    """
    cues = [mention for mention in mentions if mention.gender]
    has_only_names = all(mention.kind == "name" for mention in cues)
    if has_only_names and any(is_non_person_noun(tokens, mention) for mention in mentions):
        return None  # "Sofia is a big exporter"
    reliable_cues = [mention for mention in cues if not mention.is_weak or mention.kind == "name"] or cues
    if len({mention.gender for mention in reliable_cues}) != 1:
        return None
    return min(reliable_cues, key=lambda mention: mention.is_weak)
