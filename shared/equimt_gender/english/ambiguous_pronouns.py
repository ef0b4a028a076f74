"""Represent the pronouns that the rules cannot resolve, so that an external model can select an antecedent."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from equimt_gender.english.binding import find_clause
from equimt_gender.english.mentions import CoreferenceCluster, Mention
from equimt_gender.english.pronoun_resolution import (
    find_candidate_antecedents,
    find_clause_mates,
    has_disjoint_reference,
    has_undetected_competitor,
)
from equimt_gender.english.syntax import MAX_TOKEN_DISTANCE, Sentence
from equimt_gender.english.word_classes import GENDERED_PRONOUNS
from equimt_gender.lexicon import Gender, Span
from equimt_gender.tokens import Tokens


class AmbiguousPronoun(NamedTuple):
    """A pronoun with several candidate antecedents."""

    pronoun_span: Span
    is_possessive: bool
    candidate_spans: tuple[Span, ...]
    """The span of a noun or name for each candidate, in order."""
    name_spans: tuple[Span, ...]
    """The subset of `candidate_spans` that are names."""


AntecedentSelector = Callable[[AmbiguousPronoun], int | None]
"""Returns an index into the pronoun's `candidate_spans`, or None to abstain."""


def select_antecedent(
    sentence: Sentence,
    mention_index: int,
    clusters: dict[Mention, CoreferenceCluster],
    selector: AntecedentSelector,
) -> Mention | None:
    """Return the antecedent that `selector` selects for the pronoun at `mention_index` of `sentence`, if any.

    `clusters` maps each mention to its coreference cluster.
    """
    candidates = _find_competing_antecedents(sentence, mention_index, clusters)
    selected_index = (
        selector(_build_ambiguous_pronoun(sentence, sentence.mentions[mention_index], candidates))
        if candidates
        else None
    )
    return None if selected_index is None else candidates[selected_index]


def find_excluded_spans(
    gender: Gender, tokens: Tokens, mentions: list[Mention], ambiguous_pronouns: Iterable[AmbiguousPronoun]
) -> set[Span]:
    """Return the spans in `tokens` of the `mentions` for whom a default `gender` could contradict the line.

    Such a person may be the antecedent of one of `ambiguous_pronouns` with the other gender, or be a plural that
    includes someone of the other gender.
    """
    excluded_spans: set[Span] = set()
    for ambiguous_pronoun in ambiguous_pronouns:
        pronoun_index, _ = tokens.find_token_range(ambiguous_pronoun.pronoun_span)
        if GENDERED_PRONOUNS[tokens.get_word(pronoun_index)] != gender:
            excluded_spans.update(ambiguous_pronoun.candidate_spans)
    if any(mention.gender not in (None, gender) for mention in mentions if not mention.is_speaker):
        excluded_spans.update(mention.get_span(tokens) for mention in mentions if mention.plural)
    return excluded_spans


def _find_competing_antecedents(
    sentence: Sentence, mention_index: int, clusters: dict[Mention, CoreferenceCluster]
) -> list[Mention]:
    """Return the possible antecedents of an unresolved pronoun, if selecting one would determine a gender."""
    pronoun = sentence.mentions[mention_index]
    candidates = find_candidate_antecedents(sentence, mention_index, clusters)
    if (
        clusters[pronoun] in candidates
        or pronoun.is_reflexive
        or _may_have_other_referent(sentence, pronoun, candidates.values())
    ):
        return []
    remaining = _filter_compatible_candidates(sentence, pronoun, candidates, clusters)
    has_unstated_gender = any(
        not cluster.genders and person.kind == "noun" for cluster, person in remaining.items()
    )
    if len(remaining) < 2 or not has_unstated_gender:
        return []
    if any(has_disjoint_reference(sentence, person, pronoun) for person in remaining.values()):
        return []
    nearby_mentions = sentence.get_mentions_between(
        pronoun.first_index - MAX_TOKEN_DISTANCE, pronoun.first_index
    )
    name_by_cluster = {clusters[mention]: mention for mention in nearby_mentions if mention.kind == "name"}
    return sorted(
        (name_by_cluster.get(cluster, person) for cluster, person in remaining.items()),
        key=lambda mention: mention.first_index,
    )


def _may_have_other_referent(sentence: Sentence, pronoun: Mention, candidates: Iterable[Mention]) -> bool:
    """Return whether an earlier "she", a placeholder or a misparsed noun may refer to an additional person."""
    return (
        any(mention.kind == "pronoun" and mention.gender == pronoun.gender for mention in candidates)
        or has_undetected_competitor(sentence, pronoun)
        or sentence.tokens.has_placeholder_before(pronoun.first_index)
    )


def _filter_compatible_candidates(
    sentence: Sentence,
    pronoun: Mention,
    candidates: dict[CoreferenceCluster, Mention],
    clusters: dict[Mention, CoreferenceCluster],
) -> dict[CoreferenceCluster, Mention]:
    """Return the nouns and names among `candidates` that neither gender nor binding excludes for `pronoun`."""
    clause = find_clause(sentence, pronoun.first_index) if sentence.is_object(pronoun) else None
    clause_mates = find_clause_mates(sentence, clause, pronoun, clusters) if clause else set()
    return {
        cluster: person
        for cluster, person in candidates.items()
        if cluster.genders <= {pronoun.gender} and cluster not in clause_mates and person.kind != "pronoun"
    }


def _build_ambiguous_pronoun(
    sentence: Sentence, pronoun: Mention, candidates: list[Mention]
) -> AmbiguousPronoun:
    kind_by_span = {person.get_span(sentence.tokens): person.kind for person in candidates}
    name_spans = tuple(span for span, kind in kind_by_span.items() if kind == "name")
    is_possessive = sentence.is_possessive(pronoun) or pronoun.lemma == "hers"
    return AmbiguousPronoun(
        sentence.tokens.spans[pronoun.first_index], is_possessive, tuple(kind_by_span), name_spans
    )
