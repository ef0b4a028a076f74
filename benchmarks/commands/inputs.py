"""Input generators for the cases. Each `create_` function fills the current directory for one size."""

import os
import random
import re
import shutil
from collections.abc import Callable
from contextlib import chdir, redirect_stderr
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pyarrow.parquet
import yaml

import equimt
from benchmarks.harness import DATA_DIRECTORY, log_message
from equimt.retraining import begin_cycle, finish_cycle
from equimt.retraining.plan import plan_retraining_cycle
from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.po_syntax import escape_string
from equimt_core.store.run_state import RunState

InputGenerator = Callable[[int], object]
Pairs = list[tuple[str, str]]

CORPORA = ("news-commentary", "europarl-sample", "ted-sample", "tatoeba", "bible")
PERMISSIVE_GATE = dict.fromkeys(("min_accuracy", "min_feminine_accuracy", "min_masculine_accuracy"), 0)
"""Gate settings that accept an untrained model."""
PERMISSIVE_GATE |= {"variant": "none"} | dict.fromkeys(
    (
        *("max_undecided", "max_delta_g", "max_delta_s", "max_accuracy_drop", "max_gap_rise"),
        *("min_adequacy", "min_friend_accuracy"),
    )
)
"""Lets a model that has learnt nothing be released."""


def copy_inputs(directory: Path, create_inputs: InputGenerator, size: int) -> None:
    """Copy the output of `create_inputs(size)` to `directory`. It is generated once, under BENCHMARK_INPUTS.

    The copies are hard links, which is safe because no command modifies a file in place.
    """
    cached_directory = Path(os.environ["BENCHMARK_INPUTS"], f"{create_inputs.__name__}-{size}")
    if not cached_directory.exists():
        log_message(f"making {cached_directory.name}")
        staging_directory = cached_directory.with_suffix(".draft")
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir(parents=True)
        with (
            chdir(staging_directory),
            cached_directory.with_suffix(".log").open("w") as log_file,
            redirect_stderr(log_file),
        ):
            create_inputs(size)
        staging_directory.rename(cached_directory)
    shutil.copytree(cached_directory, directory, copy_function=os.link, dirs_exist_ok=True)


def _read_pairs(pattern: str) -> Pairs:
    return list(equimt.read_corpus(*(DATA_DIRECTORY / pattern.format(language) for language in ("en", "es"))))


@cache
def _load_shuffled_corpora(*names: str) -> Pairs:
    pairs = list(
        dict.fromkeys(pair for name in names for pair in _read_pairs(f"corpora/{name}/train.{{}}.gz"))
    )
    return random.Random(0).sample(pairs, len(pairs))


@cache
def _load_translation_sample() -> Pairs:
    """Return news, talks, biographies, and Google's WinoMT translations, which need many repairs."""
    names = [f"newstest{year}" for year in range(2008, 2014)] + ["gebiocorpus-she", "gebiocorpus-he"]
    pairs = [
        pair for name in names for pair in _read_pairs(f"testsets/{name}.{{}}")
    ] + _load_shuffled_corpora("ted-sample")
    for line in read_lines(DATA_DIRECTORY / "bias/winomt/translations/google/en-es.txt"):
        source, _, translation = line.partition(" ||| ")
        pairs.append((source, translation))
    pairs = list(dict.fromkeys(pairs))
    return random.Random(0).sample(pairs, len(pairs))


def _take_pairs(pairs: Pairs, size: int) -> Pairs:
    if size > len(pairs):
        raise SystemExit(f"there are only {len(pairs):,} distinct pairs for this case")
    return pairs[:size]


def _write_aligned(pairs: Pairs) -> None:
    for name, side in zip(("text.en", "text.es"), zip(*pairs, strict=True), strict=True):
        write_lines(Path(name), side)


def create_no_inputs(size: int) -> None:
    """Create no files, for any `size`."""
    pass


def create_corpus(pair_count: int) -> None:
    """Write `pair_count` pairs as aligned text files."""
    _write_aligned(_take_pairs(_load_shuffled_corpora(*CORPORA), pair_count))


def create_translations(line_count: int) -> None:
    """Write `line_count` pairs, and two simulated system outputs, `a.es` and `b.es`.

    The outputs are the references with words randomly dropped and reordered.
    """
    pairs = _take_pairs(_load_translation_sample(), line_count)
    _write_aligned(pairs)
    for name in "ab":
        generator = random.Random(name)
        write_lines(
            Path(f"{name}.es"), (_add_noise(translation.split(), generator) for _, translation in pairs)
        )


def _add_noise(words: list[str], generator: random.Random) -> str:
    retained_words = [
        (index + generator.gauss(0, 0.7), word)
        for index, word in enumerate(words)
        if generator.random() > 0.15
    ]
    return " ".join(word for _, word in sorted(retained_words))


def create_bilingual_files(line_count: int) -> None:
    """Write the first `line_count` pairs of the translation sample in each bilingual format."""
    pairs = _take_pairs(_load_translation_sample(), line_count)
    escaped_pairs = [(escape(source), escape(target)) for source, target in pairs]
    units = (
        f'<trans-unit id="{index}"><source>{source}</source><target>{target}</target></trans-unit>'
        for index, (source, target) in enumerate(escaped_pairs)
    )
    opening_tags = '<xliff version="1.2"><file source-language="en" target-language="es"><body>'
    write_lines(Path("text.xliff"), [opening_tags, *units, "</body></file></xliff>"])
    units = (
        f'<tu><tuv xml:lang="en"><seg>{source}</seg></tuv><tuv xml:lang="es"><seg>{target}</seg></tuv></tu>'
        for source, target in escaped_pairs
    )
    write_lines(
        Path("text.tmx"), ['<tmx version="1.4"><header srclang="en"/><body>', *units, "</body></tmx>"]
    )
    workbook = openpyxl.Workbook()
    workbook.active.append(["en", "es"])
    messages = ['msgid ""', r'msgstr "Language: es\nContent-Type: text/plain; charset=UTF-8\n"']
    for index, (source, target) in enumerate(pairs):
        workbook.active.append([source, target])
        messages += (
            "",
            f'msgctxt "{index}"',
            f'msgid "{escape_string(source)}"',
            f'msgstr "{escape_string(target)}"',
        )
    workbook.save("text.xlsx")
    write_lines(Path("text.po"), messages)
    rows = [{"en": source, "es": target} for source, target in pairs]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "text.parquet")


def create_winomt_translations(size: int) -> None:
    """Copy Google's WinoMT translations. `size` is ignored."""
    shutil.copy(DATA_DIRECTORY / "bias/winomt/translations/google/en-es.txt", "google.es")


def create_tokenized_text(line_count: int) -> None:
    """Write `line_count` lines of lower-case, tokenised English."""
    pairs = _take_pairs(_load_shuffled_corpora(*CORPORA), line_count)
    write_lines(Path("tokens.txt"), (" ".join(re.findall(r"\w+", source.lower())) for source, _ in pairs))


def create_vectors(word_count: int) -> None:
    """Write `word_count` vectors, starting with the most frequent words of the Google News vectors.

    After the first 26,423, the rows are noisy copies with new words.
    """
    directory = DATA_DIRECTORY / "bias/embeddings"
    vocabulary, pretrained_matrix = (
        list(read_lines(directory / "w2v_gnews_small.vocab.txt")),
        np.load(directory / "w2v_gnews_small.f16.npy"),
    )
    matrix = np.resize(pretrained_matrix, (word_count, pretrained_matrix.shape[1])).astype(np.float32)
    copies = matrix[len(vocabulary) :]
    copies += 0.05 * np.random.default_rng(0).standard_normal(copies.shape, np.float32)
    words = [
        f"{vocabulary[row % len(vocabulary)]}{row // len(vocabulary) or ''}" for row in range(word_count)
    ]
    equimt.write_vectors(equimt.Vectors(words, matrix), "vectors.txt")


def _write_study(preset: str, **changes: object) -> None:
    file = equimt.init("study.yaml", preset)
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | changes, sort_keys=False))


def _list_seeds(count: int) -> list[int]:
    return list(range(1, count + 1))


def create_paper_study(model_count: int) -> None:
    """Write a study from the `paper` preset that has `model_count` models."""
    _write_study("paper", seeds=_list_seeds(model_count // 6))


def create_study(model_count: int) -> None:
    """Write a study from the `smoke` preset that has `model_count` models."""
    variants = {"none": {}, "debiased": {"vectors": "glove", "debias": "hard"}}
    _write_study("smoke", variants=variants, seeds=_list_seeds(model_count // 2), gate=PERMISSIVE_GATE)


def create_finished_study(model_count: int) -> None:
    """Write and run a study that has `model_count` models."""
    copy_inputs(Path(), create_study, model_count)
    equimt.run("study.yaml")


def create_runs(run_count: int) -> None:
    """Create a store with `run_count` finished runs of one study."""
    copy_inputs(Path(), create_finished_study, 2)
    for _ in range(run_count - 1):
        equimt.run("study.yaml")


def create_tatoeba_run(size: int) -> None:
    """Train the `tatoeba` preset's baseline for a tenth of its steps. `size` is ignored."""
    equimt.run("tatoeba", only=["none"], changes={"training.steps": 200, "report.public_sets": False})


def create_model_inputs(line_count: int) -> None:
    """Create a trained Tatoeba model and `line_count` pairs to translate."""
    copy_inputs(Path(), create_tatoeba_run, 1)
    _write_aligned(_take_pairs(_load_shuffled_corpora("tatoeba"), line_count))


def create_uploaded_corpus(pair_count: int) -> None:
    """Write a study, and upload a corpus of `pair_count` pairs that has not been trained on."""
    copy_inputs(Path(), create_corpus, pair_count)
    _write_study("smoke", variants={"none": {}}, gate=PERMISSIVE_GATE)
    equimt.upload_corpus("new", "text.en", "text.es")


def create_two_retraining_cycles(corpus_count: int) -> None:
    """Upload `corpus_count` corpora, and run two retraining cycles."""
    _write_study("smoke", variants={"none": {}}, gate=PERMISSIVE_GATE)
    for index in range(corpus_count):
        _write_aligned(_load_shuffled_corpora("ted-sample")[100 * index :][:100])
        equimt.upload_corpus(f"part-{index}", "text.en", "text.es")
    for _ in range(2):
        equimt.retrain("study.yaml", force=True)


def create_retraining_cycles(cycle_count: int) -> None:
    """Create `cycle_count` retraining cycles, each of them released, with one corpus per ten cycles.

    Later cycles reuse the outputs of the second.
    """
    copy_inputs(Path(), create_two_retraining_cycles, cycle_count // 10 or 1)
    second_run_state = equimt.open_run("released").run_state
    store, tasks = second_run_state.store, plan_retraining_cycle(equimt.load_study("study.yaml"), ())
    for name in (f"study-{index}" for index in range(2, cycle_count)):
        begin_cycle(store, name, second_run_state.header.study, tasks, force=True)
        run_state = RunState.open_run(store, name)
        for task, status in second_run_state.get_task_statuses().items():
            run_state.record_status(task, status)
        finish_cycle(store, name)


def create_rolled_back_release(cycle_count: int) -> None:
    """Create `cycle_count` retraining cycles, and roll back the release."""
    copy_inputs(Path(), create_retraining_cycles, cycle_count)
    equimt.rollback("none")


def create_readmitted_corpus(cycle_count: int) -> None:
    """Create `cycle_count` retraining cycles and a rollback, and readmit the first corpus."""
    copy_inputs(Path(), create_rolled_back_release, cycle_count)
    equimt.readmit("part-0")
