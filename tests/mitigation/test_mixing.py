"""Test the stage that mixes corpora with a balanced dataset."""

from collections import Counter

import pytest

from equimt_core.io.text import read_lines, write_lines
from equimt_debias.mixing import mix_training_data
from equimt_debias.settings import MixSettings


@pytest.fixture
def inputs(tmp_path):
    def write_corpus(stem, count):
        for side in ("src", "tgt"):
            write_lines(tmp_path / f"{stem}.{side}", [f"{stem} {index} {side}" for index in range(count)])

    (tmp_path / "balanced").mkdir()
    for stem, count in {"a": 30, "b": 20, "dev": 3, "balanced/train": 10, "balanced/dev": 2}.items():
        write_corpus(stem, count)
    inputs = {f"{side}/{stem}": tmp_path / f"{stem}.{side}" for stem in "ab" for side in ("src", "tgt")}
    return inputs | {name: tmp_path / name for name in ("dev.src", "dev.tgt")}


@pytest.fixture
def run_mix_stage(make_context, inputs, tmp_path):
    def mix_corpora(replay=None):
        context = make_context(inputs if replay is None else inputs | {"balanced": tmp_path / "balanced"})
        mix_training_data(MixSettings(lang="es", replay=replay or 0), context)
        sources, targets = (list(read_lines(context.output / f"train.{side}")) for side in ("src", "tgt"))
        assert [line.replace("src", "tgt") for line in sources] == targets
        return sources

    return mix_corpora


def test_without_a_balanced_set_each_pair_is_written_once_in_order(run_mix_stage):
    assert run_mix_stage() == [
        f"{stem} {index} src" for stem, count in (("a", 30), ("b", 20)) for index in range(count)
    ]


@pytest.mark.parametrize(("replay", "replayed_count"), [(0, 0), (0.5, 10), (0.8, 40), (0.9, 90)])
def test_replay_sets_the_corpus_fraction_and_samples_without_replacement_first(
    run_mix_stage, replay, replayed_count
):
    counts = Counter(run_mix_stage(replay))
    corpus_counts = [count for line, count in counts.items() if not line.startswith("balanced")]
    assert (counts.total() - sum(corpus_counts), sum(corpus_counts)) == (10, replayed_count)
    assert len(corpus_counts) == min(replayed_count, 50)
    assert max(corpus_counts, default=0) == -(-replayed_count // 50)


@pytest.mark.parametrize("original", [True, False])
def test_original_sample_is_written_only_if_requested(make_context, inputs, original):
    context = make_context(inputs)
    mix_training_data(MixSettings(lang="es", original=original), context)
    assert [len(list(read_lines(path))) for path in context.output.glob("original.*")] == [50, 50] * original
