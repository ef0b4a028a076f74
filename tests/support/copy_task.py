"""A toy translation task: the target is a word-for-word translation of the source."""

import json

import numpy as np

from equimt_core.io.text import write_lines
from equimt_core.pipeline.stage import StageContext
from equimt_core.vectors import Vectors, save_vectors
from equimt_corpus.settings import TokenizeSettings
from equimt_corpus.tokenization import tokenize_corpus
from equimt_nmt.dataset import PackedSentences, SentencePairs
from equimt_nmt.serialization import load_model
from equimt_nmt.settings import TrainSettings

WORDS = dict(
    zip(
        "one two three four five six seven eight nine ten red green".split(),  # noqa: SIM905
        "uno dos tres cuatro cinco seis siete ocho nueve diez rojo verde".split(),  # noqa: SIM905
        strict=True,
    )
)
MODEL = {"layers": 1, "width": 32, "feed_forward": 64, "heads": 2}
TRAINING = {"steps": 12, "batch_tokens": 256, "warmup": 3, "validate_every": 4}


def generate_sentences(count, seed):
    """Return `count` random source sentences and their translations, generated from `seed`."""
    rng = np.random.default_rng(seed)
    rows = [rng.choice(list(WORDS), rng.integers(1, 7)) for _ in range(count)]
    return [" ".join(row) for row in rows], [" ".join(WORDS[word] for word in row) for row in rows]


def prepare_training_inputs(directory):
    """Generate and tokenise a corpus in `directory`, and return the training stage's inputs `ids` and `tokenizer`."""
    inputs = {}
    for split, count, seed in (("train", 700, 1), ("dev", 40, 2)):
        for side, lines in zip(("src", "tgt"), generate_sentences(count, seed), strict=True):
            inputs[f"{split}.{side}"] = directory / f"{split}.{side}"
            write_lines(directory / f"{split}.{side}", lines)
    for name in ("output", "scratch"):
        (directory / name).mkdir()
    tokenize_corpus(
        TokenizeSettings(), StageContext(inputs, directory / "output", directory / "scratch", threads=1)
    )
    return {name: directory / "output" / name for name in ("ids", "tokenizer")}


def write_random_vectors(directory, words, seed, dimension=MODEL["width"]):
    """Save random vectors of shape (len(words), dimension) to `directory`, and return them."""
    vectors = Vectors(
        list(words), np.random.default_rng(seed).normal(0, 2, (len(words), dimension)).astype("f4")
    )
    save_vectors(vectors, directory)
    return vectors


def create_train_settings(model=None, vectors=None, seed=1, **training):
    """Return the toy training settings, with `model` and `training` as overrides."""
    return TrainSettings(
        model=MODEL | (model or {}), training=TRAINING | training, vectors=vectors or {}, seed=seed
    )


def load_weights(context):
    """Return the weights of the model in the output of `context`."""
    return load_model(context.output / "model").weights


def read_training_summary(context):
    """Return the parsed `training.json` in the output of `context`."""
    return json.loads((context.output / "training.json").read_text())


def generate_random_pairs(lengths, vocabulary_size=16, seed=0):
    """Return pairs of random token IDs with the given (source, target) `lengths`."""
    rng = np.random.default_rng(seed)
    return SentencePairs(
        *(
            PackedSentences(
                rng.integers(4, vocabulary_size, side_lengths.sum(), dtype=np.int32), side_lengths
            )
            for side_lengths in np.array(lengths).T
        )
    )
