"""Assign each mention's gender the confidence of its strongest chain of coreference links to a cue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from equimt_gender.confidence import CONFIDENCES, Confidence, get_lowest_confidence
from equimt_gender.english.animacy import follows_non_person_subject, may_be_organization
from equimt_gender.english.genericity import (
    follows_quantifier,
    may_be_generic,
    reports_past_event,
    states_rule,
)
from equimt_gender.english.mentions import CoreferenceCluster, CoreferenceLink, Mention
from equimt_gender.english.syntax import Sentence
from equimt_gender.english.word_classes import GENDERED_PRONOUNS


def grade_cues(
    sentence: Sentence, clusters: dict[Mention, CoreferenceCluster], links: list[CoreferenceLink]
) -> None:
    """Lower the confidence of each mention whose own words may not denote a person of that gender.

    `clusters` and `links` are the coreference clusters and links of `sentence`.
    """
    _set_likely(mention for mention in clusters if mention.is_weak and mention.kind == "noun")
    for cluster in set(clusters.values()):
        if not cluster.has_strong_cue and may_be_organization(sentence, cluster):
            _set_likely(cluster.mentions)
    _set_likely(_find_nonspecific_pronouns(sentence, clusters, links))


def _find_nonspecific_pronouns(
    sentence: Sentence, clusters: dict[Mention, CoreferenceCluster], links: list[CoreferenceLink]
) -> Iterator[Mention]:
    """Yield the pronouns that may refer to a generic or inanimate noun.

    A target predicate agrees with such a noun, regardless of the English pronoun.
    """
    free_mentions = _find_free_mentions(clusters, links)
    generic_nouns = {mention for mention in free_mentions if may_be_generic(sentence, mention)}
    generic_clusters = {clusters[noun] for noun in generic_nouns}
    described_mentions = {link.antecedent for link in links if link.anaphor.kind == "noun"}
    for pronoun in filter(_is_gendered_pronoun, free_mentions):
        cluster = clusters[pronoun]
        continues_rule = (
            cluster in generic_clusters
            and pronoun not in described_mentions
            and not reports_past_event(sentence, pronoun)
        )
        if (
            continues_rule
            or _has_non_person_antecedent(sentence, pronoun, cluster)
            or _is_in_rule(sentence, pronoun, generic_nouns)
        ):
            yield pronoun


def _find_free_mentions(
    clusters: dict[Mention, CoreferenceCluster], links: list[CoreferenceLink]
) -> list[Mention]:
    """Return the mentions that have no established link to an antecedent, and no coreferent noun or name as a cue."""
    bound_mentions = {link.anaphor for link in links if link.confidence == "established"}
    specific_clusters = {
        cluster for mention, cluster in clusters.items() if mention.gender and mention.kind != "pronoun"
    }
    return [
        mention
        for mention, cluster in clusters.items()
        if mention not in bound_mentions and cluster not in specific_clusters
    ]


def _is_gendered_pronoun(mention: Mention) -> bool:
    return mention.lemma in GENDERED_PRONOUNS


def _has_non_person_antecedent(sentence: Sentence, pronoun: Mention, cluster: CoreferenceCluster) -> bool:
    return follows_non_person_subject(sentence, pronoun) and all(map(_is_gendered_pronoun, cluster.mentions))


def _is_in_rule(sentence: Sentence, pronoun: Mention, generic_nouns: set[Mention]) -> bool:
    """Return whether `pronoun` is in a rule about a quantifying pronoun or one of `generic_nouns`.

    This matches "A patient should ask a doctor if she is worried", whichever noun `pronoun` refers to.
    """
    if follows_quantifier(sentence, pronoun):
        return True
    start, _ = sentence.get_bounds(pronoun.first_index)
    return any(
        noun in generic_nouns and states_rule(sentence, noun)
        for noun in sentence.get_mentions_between(start, pronoun.first_index)
    )


def _set_likely(mentions: Iterable[Mention]) -> None:
    for mention in mentions:
        mention.confidence = "likely"


def propagate_confidence(cues: list[Mention], mentions: list[Mention], links: list[CoreferenceLink]) -> None:
    """Set the confidence and the cue of each of `mentions` that is not in `cues`, the mentions that state a gender.

    Both propagate along the coreference `links`.
    """
    neighbors: dict[Mention, list[tuple[Mention, Confidence]]] = defaultdict(list)
    for first, second, confidence in links:
        neighbors[first].append((second, confidence))
        neighbors[second].append((first, confidence))
    visited: set[Mention] = set()
    for level in reversed(CONFIDENCES[1:]):
        visited.update(cue for cue in cues if cue.gender and cue.confidence == level)
        stack = [mention for mention in reversed(mentions) if mention in visited]
        while stack:
            mention = stack.pop()
            for neighbor, confidence in neighbors[mention]:
                is_unvisited_match = neighbor not in visited and neighbor.gender == mention.gender
                if is_unvisited_match and get_lowest_confidence((confidence, level)) == level:
                    neighbor.confidence, neighbor.cue = level, mention.cue
                    visited.add(neighbor)
                    stack.append(neighbor)
    _set_likely(mention for mention in mentions if mention not in visited)
