"""Mines examples from parallel text without gender annotations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from random import Random

from equimt_gender.english.rewriting.gender_swap import SwapResult, swap_genders
from equimt_gender.english.word_classes import FIRST_NAMES, GENDERED_PRONOUNS
from equimt_nmt.agreement.training import mentions
from equimt_nmt.agreement.training.annotated import convert_geneval_pair, find_translated_nouns
from equimt_nmt.agreement.training.examples import Example, Person, Slot
from equimt_nmt.agreement.training.gender_pairs import GenderPairs
from equimt_nmt.agreement.training.readers import CounterfactualRow
from equimt_nmt.agreement.words import find_word_indices, split_word_texts, split_words

FIRST_NAME_CHOICES = sorted(name.capitalize() for name, (_, kind) in FIRST_NAMES.items() if kind == "name")

_MAX_TRANSLATION_COUNT = 12
_SWAPPED_PRONOUNS = {
    "he": "she",
    "him": "her",
    "his": "her",
    "himself": "herself",
    "she": "he",
    "herself": "himself",
}
_MASCULINE_PRONOUN = re.compile(r"\b(?:he|him|his)\b", re.IGNORECASE)
_OTHER_REFERENT = re.compile(
    r"\b(?:it|this|that|these|those|they|them|one|ones|mine|yours|ours|all)\b", re.IGNORECASE
)
_COPULA = (
    r"(?:'m|'re| (?:am|are|was|were|feel|felt|look|seem|got|became)|(?:'ve| have| had) been|(?:'ll| will) be)"
)
_COPULAR_SUBJECT = re.compile(
    rf"\b(I|you|we){_COPULA}\b|^(?:are|were|am|was)(?:n't)? (I|you|we)\b", re.IGNORECASE
)
_PREDICATE_PREFIX = re.compile(r"(?:n't)?(?: not)?(?: (?:an?|the|my|your|his|her|our))?(?: \w+)? ")


def mine_minimal_pairs(rows: Iterable[tuple[str, ...]], pairs: GenderPairs) -> Iterator[Example]:
    """Yield examples from the `rows` whose translations differ only in gender, according to `pairs`.

    The translations have the same source, or its "he" and "she" variants.
    """
    translations = defaultdict(list)
    for source, target in rows:
        translations[source].append(target)
    for source, targets in translations.items():
        if 1 < len(targets) <= _MAX_TRANSLATION_COUNT:
            words = [split_word_texts(target, pairs.language) for target in targets]
            for masculine, feminine in permutations(words, 2):
                slots = _find_exact_slots(masculine, feminine, pairs)
                if slots and (people := _assign_slots(source, slots, pairs.language)):
                    yield Example(
                        "tatoeba-pairs", pairs.language, split_word_texts(source, "en"), masculine, people
                    )
        swap = swap_genders(source, swap_names=False) if _MASCULINE_PRONOUN.search(source) else None
        if (
            isinstance(swap, SwapResult)
            and set(swap.genders.values()) == {"f"}
            and not swap.possible_referents
        ):
            for feminine_target in translations.get(swap.text, [])[:2]:
                yield from _convert_counterfactuals(source, swap.text, targets, feminine_target, pairs)


def _find_exact_slots(masculine: list[str], feminine: list[str], pairs: GenderPairs) -> list[Slot] | None:
    if len(masculine) != len(feminine):
        return None
    alignment = pairs.align(masculine, feminine)
    return alignment.slots if alignment.is_exact else None


def _convert_counterfactuals(
    source: str, feminine_source: str, targets: list[str], feminine_target: str, pairs: GenderPairs
) -> Iterable[Example]:
    feminine = split_word_texts(feminine_target, pairs.language)
    for target in targets:
        if _find_exact_slots(split_word_texts(target, pairs.language), feminine, pairs) is not None:
            row = CounterfactualRow(source, feminine_source, target, feminine_target)
            return convert_geneval_pair(row, pairs, "tatoeba-pairs")
    return ()


def _assign_slots(source: str, slots: list[Slot], language: str) -> list[Person]:
    """Return the people of `source`, one of whom has `slots`; no people if it is unclear which."""
    words = split_words(source, "en")
    texts = [word.text for word in words]
    pronouns = {
        pronoun_class: indices
        for pronoun_class in mentions.PRONOUN_CLASSES
        if (indices := mentions.find_pronoun_indices(texts, pronoun_class))
    }
    subjects = {(match[1] or match[2]).lower(): match for match in _COPULAR_SUBJECT.finditer(source)}
    entities = mentions.find_entities(source)
    nouns = find_translated_nouns(source, slots, language)
    noun_indices = find_word_indices(words, [noun.span for noun in nouns])
    predicate_subjects = [
        subject
        for subject, match in subjects.items()
        if nouns and _PREDICATE_PREFIX.fullmatch(source, match.end(), nouns[0].span[0])
    ]
    if len(nouns) == 1 and predicate_subjects:
        owner = Person(pronouns.pop(predicate_subjects[0]), slots, noun_indices)
    elif len(nouns) == 1 and not subjects:
        owner = Person(noun_indices, slots)
    elif nouns or _OTHER_REFERENT.search(source) or not all(entity.gender for entity in entities):
        return []
    elif len(subjects) == 1 or (len(pronouns) == 1 and not entities):
        owner = Person(pronouns.pop(next(iter(subjects or pronouns))), slots)
    else:
        return []
    # The other pronouns are negative examples, unless a predicate or a participle may agree with them.
    if len(subjects) > 1 or (not subjects and language in ("fr", "it")):
        return [owner]
    return [owner, *(Person(indices, []) for indices in pronouns.values())]


def add_stated_people(example: Example, source: str, random: Random) -> Example | None:
    """Return `example` with a person for each entity whose gender `source` states, or None if there is none.

    The reference shows no such person in the other gender, so those words are negative examples. Pronouns and
    first names are randomized with `random`, or the model would learn to ignore the words that contradict the
    source.
    """
    source_words = split_words(source, "en")
    source_texts, target = list(example.source), list(example.target)
    annotated_indices = {index for person in example.people for index in person.mention_indices}
    people = []
    is_swapped = random.random() < 0.5
    for entity in mentions.find_entities(source):
        indices = find_word_indices(source_words, entity.spans)
        if entity.gender and not entity.is_plural and annotated_indices.isdisjoint(indices):
            for index in indices:
                source_texts[index] = _randomize_word(source_texts[index], target, is_swapped, random)
            if all(mention.kind != "noun" for mention in entity.mentions) or random.random() < 0.5:
                people.append(Person(indices, [], [], entity.gender))
    if not people:
        return None
    unmarked_people = [Person([], person.slots) for person in example.people]
    return example._replace(source=source_texts, target=target, people=people + unmarked_people)


def _randomize_word(word: str, target: list[str], is_swapped: bool, random: Random) -> str:
    """Return a random first name for a first name, which is replaced in `target` too, or the swapped pronoun."""
    if word.lower() in FIRST_NAMES and word in target:
        name = random.choice(FIRST_NAME_CHOICES)
        target[:] = [name if target_word == word else target_word for target_word in target]
        return name
    if is_swapped and word.lower() in GENDERED_PRONOUNS:
        swapped = _SWAPPED_PRONOUNS.get(word.lower()) or random.choice(["his", "his", "him"])
        return swapped.capitalize() if word.istitle() else swapped
    return word
