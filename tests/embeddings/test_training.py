"""End-to-end tests of GloVe, GN-GloVe and word2vec training."""

import json

import numpy as np
import pytest

from equimt import train_embeddings
from equimt_core.errors import EquimtError, InputError, UnavailableError
from equimt_core.pipeline.stage import NullCheckpointStorage
from equimt_core.vectors import normalize_rows, read_vectors
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.train import run_stage

SMALL_SETTINGS = {"dim": 24, "epochs": 4}


def get_topic_vectors(vectors, topics=range(8)):
    return np.array([[vectors[f"t{topic}w{word}"] for word in range(120)] for topic in topics])


@pytest.mark.parametrize("method", ["glove", "gn-glove", "word2vec"])
def test_nearest_neighbor_has_the_same_topic(text_file, method):
    vectors = train_embeddings(text_file, method=method, dim=24, epochs=1 if method == "word2vec" else 10)
    normalized = normalize_rows(get_topic_vectors(vectors).reshape(960, 24))
    nearest = (normalized @ normalized.T - 2 * np.eye(960)).argmax(1)
    assert (nearest // 120 == np.arange(960) // 120).mean() > 0.98


@pytest.mark.parametrize("method", ["glove", "gn-glove"])
def test_stage_output_depends_on_the_seed_and_not_on_threads_or_memory(text_file, make_context, method):
    def train_and_read_files(seed=1, **fields):
        context = make_context({"text": text_file}, **fields)
        run_stage(EmbeddingSettings(method=method, seed=seed, **SMALL_SETTINGS), context)
        names = "vectors/words.txt", "vectors/vectors.npy", "training.json"
        return [(context.output / name).read_bytes() for name in names], context

    expected, context = train_and_read_files()
    spilled_output, low_memory_context = train_and_read_files(threads=3, options={"memory_gb": 0.0005})
    assert spilled_output == expected == train_and_read_files(threads=2)[0] != train_and_read_files(seed=2)[0]
    assert low_memory_context.record["spilled_bytes"] > context.record["spilled_bytes"] == 0
    assert read_vectors(context.output / "vectors").matrix.shape == (964, 24)
    losses = json.loads(expected[2])["epoch_losses"]
    assert losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("loss", ["l1", "l2"])
def test_gn_glove_moves_gender_into_the_last_coordinate(text_file, loss):
    def compute_topic_bias(vectors):
        """Return the gap between male and female topics along he - she, excluding the last coordinate."""
        direction = normalize_rows((vectors["he"] + vectors["man"] - vectors["she"] - vectors["woman"])[:-1])
        projections = normalize_rows(get_topic_vectors(vectors, range(4))[..., :-1]) @ direction
        return projections[:2].mean() - projections[2:].mean()

    glove = train_embeddings(text_file, dim=24)
    gn_glove = train_embeddings(text_file, dim=24, method="gn-glove", gender_loss=loss)
    assert min(gn_glove["he"][-1], gn_glove["man"][-1], -gn_glove["she"][-1], -gn_glove["woman"][-1]) > 1.5
    assert compute_topic_bias(gn_glove) < compute_topic_bias(glove) / 2


def test_drop_option_zeroes_only_the_last_column(text_file):
    retained, dropped = (
        train_embeddings(text_file, method="gn-glove", gender_coordinate=choice, **SMALL_SETTINGS).matrix
        for choice in ("keep", "drop")
    )
    assert np.array_equal(retained[:, :-1], dropped[:, :-1])
    assert retained[:, -1].all() and not dropped[:, -1].any()


@pytest.mark.parametrize(
    ("line", "options", "expected_seeds"),
    [
        ("Él dijo que ella es médica", {"lang": "es"}, {"male": ["Él"], "female": ["ella"]}),
        ("▁he ▁told ▁she he p ▁so", {}, {"male": ["▁he"], "female": ["▁she"]}),
        (
            "er he sie",
            {"lang": "de", "male_words": ["er"], "female_words": ["sie"]},
            {"male": ["er"], "female": ["sie"]},
        ),
    ],
)
def test_gn_glove_reports_the_seed_words_in_the_vocabulary(tmp_path, line, options, expected_seeds):
    (tmp_path / "text").write_text(f"{line}\n" * 5, encoding="utf-8")
    vectors = train_embeddings(tmp_path / "text", method="gn-glove", **options, **SMALL_SETTINGS)
    assert vectors.training["seeds"]["male"] == expected_seeds["male"]
    assert vectors.training["seeds"]["female"][:1] == expected_seeds["female"]


def test_unk_token_has_exactly_one_row(tmp_path):
    (tmp_path / "text").write_text("a <unk> b <unk> rare\n" + "a <unk> b\n" * 5)
    assert train_embeddings(tmp_path / "text", **SMALL_SETTINGS).words == ["<unk>", "a", "b"]


@pytest.mark.parametrize(
    ("content", "options", "error_pattern"),
    [
        ("a b a", {}, "no word reaches the minimum count of 5; the most frequent has a count of 2"),
        ("a b a", {"method": "word2vec"}, "no word reaches"),
        (" \n", {}, "no words"),
        ("a\n" * 9, {}, "no line has two words"),
        ("a\n" * 9, {"method": "word2vec"}, "no line has two words"),
        ("he is\n" * 9, {"method": "gn-glove"}, "needs a female seed"),
        ("a b\n" * 9, {"method": "gn-glove", "lang": "de"}, "set male_words and female_words"),
        ("a b\n" * 9, {"method": "gn-glove", "male_words": ["a"]}, "set both"),
        ("a b\n" * 9, {"method": "gn-glove", "male_words": ["a"], "female_words": ["A"]}, "in both"),
        ("a b\n" * 9, {"male_words": ["a"], "female_words": ["b"]}, "are for gn-glove"),
        ("a b\n" * 9, {"dims": 3}, "did you mean 'dim'"),
        ("a b\n" * 9, {"threads": 0}, "above 0"),
        ("a b\n" * 9, {"memory_gb": float("nan")}, "above 0"),
    ],
)
def test_invalid_input_raises_and_writes_no_files(tmp_path, content, options, error_pattern):
    (tmp_path / "text").write_text(content)
    with pytest.raises(InputError, match=error_pattern):
        train_embeddings(tmp_path / "text", tmp_path / "out.txt", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize("threads", [1, 2])
def test_non_finite_loss_stops_in_the_first_epoch_and_writes_no_output(text_file, make_context, threads):
    context = make_context({"text": text_file}, threads=threads, options={"checkpoint_seconds": 0})
    with pytest.raises(EquimtError, match="diverged in epoch 1 of 4"):
        run_stage(EmbeddingSettings(learning_rate=1e30, **SMALL_SETTINGS), context)
    assert not [*context.output.iterdir(), *context.scratch.iterdir()]


@pytest.mark.parametrize("method", ["glove", "word2vec"])
def test_training_continues_after_failed_periodic_checkpoints(text_file, make_context, caplog, method):
    class FailingCheckpoints(NullCheckpointStorage):
        def save(self, directory):
            raise UnavailableError("503")

    context = make_context(
        {"text": text_file}, options={"checkpoint_seconds": 0}, checkpoints=FailingCheckpoints()
    )
    run_stage(EmbeddingSettings(method=method, **SMALL_SETTINGS), context)
    assert caplog.text.count("checkpoint failed") == SMALL_SETTINGS["epochs"] - 1
    assert read_vectors(context.output / "vectors").dim == SMALL_SETTINGS["dim"]
