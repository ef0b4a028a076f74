"""The `corpus-pivot` stage: label the training text, train the classifier and tag the source text."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.reader import read_aligned_lines
from equimt_core.pipeline.stage import StageContext
from equimt_core.settings import Settings
from equimt_corpus.pivot.classifier_training import train_classifier
from equimt_corpus.pivot.labels import PronounAligner
from equimt_gender.pivot.features import FEATURE_COUNT
from equimt_gender.pivot.tagger import (
    FEMININE,
    MASCULINE,
    NO_PERSON,
    WEIGHTS_FILE_NAME,
    FeatureMatrix,
    classify_slots,
    extract_document_features,
    insert_label_tags,
)

_LABEL_BY_NAME = {"feminine": FEMININE, "masculine": MASCULINE}
_LINES_PER_BATCH = 1000
_SLOTS_PER_BATCH = 1 << 16


@dataclass(frozen=True)
class LabelledSlots:
    """The offsets, labels and features of the pronoun slots in `source`, in text order."""

    source: Path
    slot_counts: array[int]
    offsets: array[int]
    labels: NDArray[np.int8]
    features: FeatureMatrix
    """Memory-mapped, [slots, features]."""

    def predict_labels(self, weights: NDArray[np.float32]) -> NDArray[np.int8]:
        """Return the label that the classifier `weights` predicts for each slot, [slots]."""
        starts = range(0, len(self.labels) + 1, _SLOTS_PER_BATCH)
        return np.concatenate(
            [classify_slots(weights, self.features[start : start + _SLOTS_PER_BATCH]) for start in starts]
        )

    def iterate_tagged_lines(self, tags: NDArray[np.int8]) -> Iterator[str]:
        """Yield the source lines with a gender tag inserted for each label in `tags`, [slots]."""
        offsets, labels = iter(self.offsets), iter(tags.tobytes())
        for line, count in zip(read_lines(self.source), self.slot_counts, strict=True):
            yield insert_label_tags(line, islice(offsets, count), labels)


def tag_corpus(settings: Settings, context: StageContext) -> None:
    """Train the pivot classifier on `context.inputs`, and write it and the tagged sources. `settings` is empty."""
    context.progress(0, 0, "aligning")
    aligner = PronounAligner(read_aligned_lines(context.inputs["train.src"], context.inputs["train.tgt"]))
    train, dev = label_split("train", aligner, context), label_split("dev", aligner, context)
    counts = {name: int(np.count_nonzero(train.labels == gender)) for name, gender in _LABEL_BY_NAME.items()}
    if not all(counts.values()):
        raise InputError(
            "tags: pivot learns from dropped subjects and su that the English renders as she, her, he or his; "
            f"the corpus has {counts['feminine']:,} feminine and {counts['masculine']:,} masculine ones"
        )
    context.progress(0, 0, "learning")
    weights = train_classifier(train.features, train.labels)
    (context.output / "tagger").mkdir()
    np.save(context.output / "tagger" / WEIGHTS_FILE_NAME, weights)

    # Tag positions are predicted, so the translation model still has to choose between "his" and "its". Tag genders
    # are gold labels where available, so it learns to rely on them for "his" versus "her".
    train_tags = train.predict_labels(weights)
    np.copyto(train_tags, train.labels, where=(train_tags != NO_PERSON) & (train.labels != NO_PERSON))
    write_lines(context.output / "train.src", train.iterate_tagged_lines(train_tags))
    predicted = dev.predict_labels(weights)
    write_lines(context.output / "dev.src", dev.iterate_tagged_lines(predicted))
    stats = {"sites": len(train.labels), "labels": counts, "dev": count_agreement(predicted, dev.labels)}
    write_lines(context.output / "stats.json", [json.dumps(stats, indent=1)])


def label_split(split_name: str, aligner: PronounAligner, context: StageContext) -> LabelledSlots:
    """Extract the pronoun slots of the split `split_name` in `context.inputs`, and label them with `aligner`."""
    source, feature_file = context.inputs[f"{split_name}.src"], context.scratch / f"{split_name}.features"
    spanish, english = read_lines(source), read_lines(context.inputs[f"{split_name}.tgt"])
    slot_counts, offsets, labels = array("i"), array("i"), array("b")
    with feature_file.open("wb") as file:
        for lines, features in extract_document_features(
            iter(lambda: list(islice(spanish, _LINES_PER_BATCH)), [])
        ):
            file.write(features.tobytes())
            for line, translation in zip(lines, english, strict=False):
                slot_counts.append(len(line.slots))
                offsets.extend(line.slot_offsets)
                labels.extend(aligner.label_slots(line, translation))
            context.progress(len(slot_counts), 0, "labelling")
    features = np.memmap(feature_file, np.int32, "r") if labels else np.zeros(0, np.int32)
    return LabelledSlots(
        source, slot_counts, offsets, np.array(labels, np.int8), features.reshape(-1, FEATURE_COUNT)
    )


def count_agreement(predicted: NDArray[np.int8], labels: NDArray[np.int8]) -> dict[str, dict[str, int]]:
    """Return, for each gender, its counts in `labels` and in `predicted`, both [n], and the true positives."""
    return {
        name: {
            "labelled": int(np.count_nonzero(labels == gender)),
            "tagged": int(np.count_nonzero(predicted == gender)),
            "right": int(np.count_nonzero((labels == gender) & (predicted == gender))),
        }
        for name, gender in _LABEL_BY_NAME.items()
    }
