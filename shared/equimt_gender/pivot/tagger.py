"""Tag Spanish dropped subjects and *su* with a gender. A model directory has one file, `weights-FORMAT.npy`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.tokenizer.tags import PERSON_TAGS, insert_tags
from equimt_gender.lexicon import Gender
from equimt_gender.pivot.features import (
    FEATURE_COUNT,
    GENDER_FEATURE_COUNT,
    HASH_BUCKET_COUNT,
    DocumentContext,
)
from equimt_gender.pivot.pronoun_slots import PronounSlot, find_pronoun_slots
from equimt_gender.tokens import Tokens

WEIGHTS_FILE_NAME = "weights-1.npy"
"""Weights [2, HASH_BUCKET_COUNT] of the person and the gender classifier. Rename the file if the features change."""
NO_PERSON, FEMININE, MASCULINE = range(3)
TAG_BY_LABEL = {FEMININE: PERSON_TAGS["f"], MASCULINE: PERSON_TAGS["m"]}

_PERSON_LOGIT_THRESHOLD = -1.25
"""A slot is tagged if the logit that it refers to a person is at least this."""
_GENDER_LOGIT_MARGIN = 1.0
"""A gender logit with a smaller magnitude is treated as undetermined."""

FeatureMatrix = NDArray[np.int32]
"""Hashed feature indices with shape [slots, FEATURE_COUNT]."""


class AnalyzedLine(NamedTuple):
    """A tokenized line with its pronoun slots."""

    text: str
    tokens: Tokens
    slots: list[PronounSlot]
    has_antecedent: bool

    @property
    def slot_offsets(self) -> list[int]:
        """The character offset of each slot."""
        return [self.tokens.spans[slot.token_index][0] for slot in self.slots]


def extract_document_features(
    batches: Iterable[Sequence[str]],
) -> Iterator[tuple[list[AnalyzedLine], FeatureMatrix]]:
    """Yield the lines of each of `batches`, with the features of all their slots. A blank line ends a document."""
    context = DocumentContext()
    for batch in batches:
        lines, features = [], []
        for text in batch:
            tokens = Tokens(text)
            slots = find_pronoun_slots(tokens)
            context = context if tokens.count else DocumentContext()
            features += context.process_line(tokens, slots)
            lines.append(AnalyzedLine(text, tokens, slots, context.has_antecedent))
        yield lines, np.array(features, np.int32).reshape(-1, FEATURE_COUNT)


def classify_slots(
    weights: NDArray[np.float32], features: FeatureMatrix, default_gender: Gender | None = None
) -> NDArray[np.int8]:
    """Return NO_PERSON, FEMININE or MASCULINE for each row of `features`, with shape [slots].

    `weights` has shape [2, HASH_BUCKET_COUNT]. `default_gender` applies where the gender logit is within the
    margin.
    """
    person_logits = weights[0][features].sum(axis=1)
    feminine_logits = weights[1][features[:, :GENDER_FEATURE_COUNT]].sum(axis=1)
    threshold = {"f": -_GENDER_LOGIT_MARGIN, "m": _GENDER_LOGIT_MARGIN, None: 0}[default_gender]
    return np.select(
        [person_logits < _PERSON_LOGIT_THRESHOLD, feminine_logits > threshold],
        [NO_PERSON, FEMININE],
        MASCULINE,
    ).astype(np.int8)


class PivotTagger:
    """A gender tagger for Spanish pronoun slots, with the classifier weights in `model_directory`."""

    def __init__(self, model_directory: Path) -> None:
        try:
            self._weights = np.load(model_directory / WEIGHTS_FILE_NAME)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"cannot read the pivot classifier in {model_directory}: {error}") from None
        if self._weights.shape != (2, HASH_BUCKET_COUNT):
            raise InputError(
                f"{model_directory / WEIGHTS_FILE_NAME} is not a pivot classifier: "
                f"expected weights of shape {(2, HASH_BUCKET_COUNT)}, found {self._weights.shape}"
            )

    def __call__(self, batches: Iterable[Sequence[str]], gender: Gender | None = None) -> Iterator[list[str]]:
        """Yield each of the consecutive `batches` of one text with gender tags. `gender` is the default gender."""
        for lines, features in extract_document_features(batches):
            predicted_labels = classify_slots(self._weights, features, gender)
            if gender:
                # Without an antecedent, the gender logit reflects only the bias of the training data.
                has_antecedent = np.array([line.has_antecedent for line in lines for _ in line.slots], bool)
                predicted_labels[~has_antecedent & (predicted_labels != NO_PERSON)] = (
                    FEMININE if gender == "f" else MASCULINE
                )
            labels = iter(predicted_labels.tolist())
            yield [insert_label_tags(line.text, line.slot_offsets, labels) for line in lines]


def insert_label_tags(text: str, offsets: Iterable[int], labels: Iterator[int]) -> str:
    """Return `text` with a gender tag at each of `offsets`, consuming one of `labels` for each offset."""
    return insert_tags(
        text, [(offset, TAG_BY_LABEL[label]) for offset, label in zip(offsets, labels, strict=False) if label]
    )
