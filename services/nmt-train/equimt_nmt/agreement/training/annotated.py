"""Turns rows of the gender-annotated corpora (G-Trans, GATE and MT-GenEval) into examples."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache

from equimt_gender.lexicon import Span, strip_accents
from equimt_nmt.agreement.training.examples import Example, Person, Slot
from equimt_nmt.agreement.training.gender_pairs import GenderPairs, list_lexicon_nouns
from equimt_nmt.agreement.training.mentions import SourceMention, add_coreferent_pronouns, find_entities
from equimt_nmt.agreement.training.readers import CounterfactualRow
from equimt_nmt.agreement.words import find_word_indices, split_word_texts, split_words

_ANNOTATION = re.compile(r"\[\[(.*?)\]\]")
_MAX_UNLABELLED_COUNT = 6
_COGNATE_PREFIX_LENGTH = 4


def remove_annotations(annotated_text: str, alternative_index: int = 0) -> tuple[str, list[Span]]:
    """Return the G-Trans `annotated_text` without its brackets, and their spans.

    `[[a/b]]` becomes the alternative at `alternative_index`.
    """
    text, spans = "", []
    for index, part in enumerate(_ANNOTATION.split(annotated_text)):
        if index % 2:
            part = part.split("/")[alternative_index]
            spans.append((len(text), len(text) + len(part)))
        text += part
    return text, spans


def convert_gtrans_row(
    annotated_source: str, annotated_target: str, labels: str, pairs: GenderPairs
) -> Example | None:
    """Return the example for the G-Trans row of `annotated_source`, `annotated_target` and `labels`.

    Return None if an annotation is malformed, or if the alternatives differ in more than gender. `pairs` aligns
    the alternatives.
    """
    source, head_spans = remove_annotations(annotated_source)
    masculine, structure_spans = remove_annotations(annotated_target)
    head_genders, _, link_text = labels.partition("\t")
    links = [tuple(map(int, link.split("-"))) for link in link_text.split(",") if link]
    if Counter(structure for _, structure in links) != Counter(range(len(structure_spans))):
        return None
    if head_genders.split(",") != ["Amb"] * len(head_spans) or annotated_source.count("/") != source.count(
        "/"
    ):
        return None
    source_words, target_words = split_words(source, "en"), split_words(masculine, pairs.language)
    source_texts, target_texts = [word.text for word in source_words], [word.text for word in target_words]
    alignment = pairs.align(
        target_texts, split_word_texts(remove_annotations(annotated_target, -1)[0], pairs.language)
    )
    if not alignment.is_exact or not alignment.slots:
        return None
    people: dict[tuple[int, ...], Person] = {}
    for head_index, head_span in enumerate(head_spans):
        spans = [structure_spans[structure] for head, structure in links if head == head_index]
        target_indices = find_word_indices(target_words, spans)
        mention_indices = add_coreferent_pronouns(source_texts, find_word_indices(source_words, [head_span]))
        person = people.setdefault(tuple(mention_indices), Person(mention_indices, []))
        person.slots.extend(slot for slot in alignment.slots if slot.word_index in target_indices)
    if () in people:
        return None
    return Example("gtrans", pairs.language, source_texts, target_texts, list(people.values()))


def find_gate_heads(row: dict[str, str]) -> list[Span | None]:
    """Return the span of each person's head word in the source of `row`; None if implied, as in `(you)`."""
    spans: list[Span | None] = []
    for keywords in row["kw_s"].split(";"):
        phrase = keywords.partition("=")[0].strip()
        bracketed = re.search(r"\[(.+?)\]", phrase)
        head = re.escape(bracketed[1] if bracketed else phrase)
        match = re.search(rf"\b{head}\b", row["source"], re.IGNORECASE) if head else None
        spans.append(match.span() if match else None)
    return spans


def convert_gate_row(row: dict[str, str], pairs: GenderPairs) -> Example | None:
    """Return the example for the GATE `row`, aligned with `pairs`, or None if the row is unusable."""
    masculine_column, feminine_columns = ("m", ["f"]) if "m" in row else ("mm", ["fm", "mf"])
    source_words, target = (
        split_words(row["source"], "en"),
        split_word_texts(row[masculine_column], pairs.language),
    )
    source = [word.text for word in source_words]
    alignments = [
        pairs.align(target, split_word_texts(row[column], pairs.language)) for column in feminine_columns
    ]
    heads = find_gate_heads(row)
    if (
        len(heads) != len(alignments)
        or not any(heads)
        or not all(alignment.slots for alignment in alignments)
    ):
        return None
    people = [
        Person(
            add_coreferent_pronouns(source, find_word_indices(source_words, [head] if head else [])), slots
        )
        for head, (slots, _, _) in zip(heads, alignments, strict=True)
    ]
    unlabelled_indices = [index for alignment in alignments for index in alignment.other_indices]
    return Example("gate", pairs.language, source, target, people, unlabelled_indices)


@cache
def _index_translations(language: str) -> set[tuple[str, str]]:
    return {
        (noun, masculine.lower()) for nouns, (masculine, _) in list_lexicon_nouns(language) for noun in nouns
    }


def find_translated_nouns(source: str, slots: list[Slot], language: str) -> list[SourceMention]:
    """Return the person nouns of `source` that one of `slots` translates, by the lexicon or as a cognate.

    `language` is the language of `slots`.
    """
    forms = {slot.masculine.lower() for slot in slots}
    forms |= {form.removesuffix(ending) for form in forms for ending in ("s", "es", "en", "n")}
    prefixes = {strip_accents(form)[:_COGNATE_PREFIX_LENGTH] for form in forms}
    return [
        mention
        for entity in find_entities(source)
        for mention in entity.mentions
        if mention.kind == "noun"
        and (
            mention.lemma[:_COGNATE_PREFIX_LENGTH] in prefixes
            or any((mention.lemma.split()[-1], form) in _index_translations(language) for form in forms)
        )
    ]


def find_changed_indices(words: list[str], other_words: list[str]) -> set[int]:
    """Return the indices of the `words` that are replaced in `other_words`."""
    opcodes = SequenceMatcher(None, words, other_words, autojunk=False).get_opcodes()
    return {index for tag, start, end, _, _ in opcodes if tag == "replace" for index in range(start, end)}


def convert_geneval_pair(
    row: CounterfactualRow, pairs: GenderPairs, corpus: str = "geneval"
) -> Iterator[Example]:
    """Yield an example for both sources of `row`. All people whose gender differs are marked together.

    `pairs` aligns the two targets, and `corpus` labels the examples.
    """
    target = split_word_texts(row.masculine_target, pairs.language)
    slots, unlabelled_indices, _ = pairs.align(target, split_word_texts(row.feminine_target, pairs.language))
    if len(unlabelled_indices) > _MAX_UNLABELLED_COUNT:
        return
    for source, other_source in (row[:2], row[1::-1]):
        source_words = split_words(source, "en")
        source_texts = [word.text for word in source_words]
        changed_indices = find_changed_indices(source_texts, split_word_texts(other_source, "en"))
        if not changed_indices:
            continue
        optional_spans = [noun.span for noun in find_translated_nouns(source, slots, pairs.language)]
        for entity in find_entities(source):
            if not changed_indices.isdisjoint(find_word_indices(source_words, entity.spans)):
                optional_spans += entity.spans
        person = Person(sorted(changed_indices), slots, find_word_indices(source_words, optional_spans))
        yield Example(corpus, pairs.language, source_texts, target, [person], unlabelled_indices)
