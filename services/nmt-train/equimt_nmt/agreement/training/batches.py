"""Samples padded batches of example variants."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from equimt_gender.english.word_classes import FIRST_PERSON_PRONOUNS
from equimt_nmt.agreement.encoding import (
    GENDER_CLASSES,
    MAX_TOKEN_COUNT,
    PADDING_ID,
    EncodedPair,
    PairEncoder,
)
from equimt_nmt.agreement.forms import OTHER_SCRIPT, get_edit_script
from equimt_nmt.agreement.training.examples import Example, Variant, concatenate_variants, sample_variant
from equimt_nmt.agreement.words import normalize_word

IGNORED_SCRIPT = -100
_MIN_SCRIPT_COUNT = 3
_CONCATENATION_PROBABILITY = 0.15
_SAME_PERSON_PROBABILITY = 0.3
_BATCHES_PER_CHUNK = 24
_PRONOUN_SETS = (
    FIRST_PERSON_PRONOUNS,
    {"we", "us", "our"},
    {"you", "your"},
    {"he", "him", "his"},
    {"she", "her"},
)


class Batch(NamedTuple):
    """The encoder inputs and word labels of one training step."""

    token_ids: Tensor  # (batch, length)
    token_types: Tensor  # (batch, length)
    first_positions: Tensor  # (words,), into the flattened (batch * length) tokens
    last_positions: Tensor  # (words,)
    allowed_genders: Tensor  # (words, gender classes), boolean
    is_noisy: Tensor  # (words,), whether the word's labels are machine-generated
    script_ids: Tensor  # (words,)


def list_edit_scripts(examples: Sequence[Example]) -> list[str]:
    """Return the script classes: `OTHER_SCRIPT`, then each frequent script of `examples` in both directions."""
    counts: Counter[str] = Counter()
    for example in examples:
        for slot in chain.from_iterable(person.slots for person in example.people):
            masculine, feminine = normalize_word(slot.masculine), normalize_word(slot.feminine)
            counts.update([get_edit_script(masculine, feminine), get_edit_script(feminine, masculine)])
    return [OTHER_SCRIPT, *sorted(script for script, count in counts.items() if count >= _MIN_SCRIPT_COUNT)]


def _find_marked_pronouns(variant: Variant) -> set[str]:
    """Return the marked words, with the other cases of each marked pronoun."""
    words = {variant.source[index].lower() for index in variant.mention_indices}
    return words.union(*(pronouns for pronouns in _PRONOUN_SETS if not words.isdisjoint(pronouns)))


class BatchSampler(IterableDataset):
    """An endless stream of batches. `corpus_weights` gives the relative frequency of each corpus's examples."""

    def __init__(
        self,
        examples: Sequence[Example],
        corpus_weights: Mapping[str, float],
        encoder: PairEncoder,
        scripts: Sequence[str],
        batch_token_count: int,
        seed: int,
    ) -> None:
        self._examples = examples
        self._cumulative_weights = list(accumulate(corpus_weights[example.corpus] for example in examples))
        self._examples_by_corpus: dict[tuple[str, str], list[Example]] = defaultdict(list)
        for example in examples:
            self._examples_by_corpus[example.corpus, example.language].append(example)
        self._encoder = encoder
        self._script_ids = {script: index for index, script in enumerate(scripts)}
        self._batch_token_count = batch_token_count
        self._seed = seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        random = Random(f"{self._seed}-{worker.id if worker else 0}")
        while True:
            groups = self._sample_groups(random)
            random.shuffle(groups)
            yield from map(self._collate, groups)

    def _sample_groups(self, random: Random) -> list[list[tuple[EncodedPair, Variant, bool]]]:
        """Sample a chunk of variants, and group them by length so that a batch has little padding."""
        rows = []
        token_count = 0
        while token_count < _BATCHES_PER_CHUNK * self._batch_token_count:
            [example] = random.choices(self._examples, cum_weights=self._cumulative_weights)
            variant = self._add_sentences(example, sample_variant(example, random), random)
            pair = self._encoder.encode_pair(
                variant.source, variant.mention_indices, variant.target, example.language
            )
            if len(pair.token_ids) <= MAX_TOKEN_COUNT:
                rows.append((pair, variant, example.corpus == "gtrans"))
                token_count += len(pair.token_ids)
        groups: list[list[tuple[EncodedPair, Variant, bool]]] = [[]]
        for row in sorted(rows, key=lambda row: len(row[0].token_ids)):
            if groups[-1] and (len(groups[-1]) + 1) * len(row[0].token_ids) > self._batch_token_count:
                groups.append([])
            groups[-1].append(row)
        return groups

    def _add_sentences(self, example: Example, variant: Variant, random: Random) -> Variant:
        """Sometimes add sentences before or after `variant`, with or without a mention of the marked person."""
        probability = _CONCATENATION_PROBABILITY
        while random.random() < probability:
            probability = 0.4
            other_example = random.choice(self._examples_by_corpus[example.corpus, example.language])
            is_same_person = random.random() < _SAME_PERSON_PROBABILITY
            other = sample_variant(other_example, random, mark_person=is_same_person)
            if is_same_person or _find_marked_pronouns(variant).isdisjoint(map(str.lower, other.source)):
                variant = concatenate_variants(*random.sample([variant, other], 2))
        return variant

    def _collate(self, rows: list[tuple[EncodedPair, Variant, bool]]) -> Batch:
        length = max(len(pair.token_ids) for pair, _, _ in rows)
        token_ids = np.full((len(rows), length), PADDING_ID)
        token_types = np.zeros_like(token_ids)
        first_positions, last_positions, allowed_genders, noise_flags, script_ids = [], [], [], [], []
        for row_index, (pair, variant, is_noisy) in enumerate(rows):
            token_ids[row_index, : len(pair.token_ids)] = pair.token_ids
            token_types[row_index, : len(pair.token_ids)] = pair.token_types
            first_positions += [row_index * length + position for position in pair.first_positions]
            last_positions += [row_index * length + position for position in pair.last_positions]
            noise_flags += [is_noisy] * len(variant.target)
            for word, (genders, opposite_form) in zip(variant.target, variant.labels, strict=True):
                allowed_genders.append([gender in genders for gender in GENDER_CLASSES])
                script_ids.append(
                    self._get_script_id(word, opposite_form) if opposite_form else IGNORED_SCRIPT
                )
        arrays = (
            token_ids,
            token_types,
            first_positions,
            last_positions,
            allowed_genders,
            noise_flags,
            script_ids,
        )
        return Batch(*(torch.from_numpy(np.asarray(array)) for array in arrays))

    def _get_script_id(self, word: str, opposite_form: str) -> int:
        script = get_edit_script(normalize_word(word), opposite_form)
        return self._script_ids.get(script, self._script_ids[OTHER_SCRIPT])
