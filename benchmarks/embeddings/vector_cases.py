"""Benchmark debiasing against WEFE and reading against gensim, on 400,000 x 300 vectors.

    python -m benchmarks.embeddings.vector_cases

Each tool runs in a separate process and times only the call, so that the baselines' slow imports are excluded.
"""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    DATA_DIRECTORY,
    ensure_peer_environment,
    log_message,
    measure_command,
    print_speedups,
    print_table,
)
from equimt_core.vectors import Vectors, save_vectors, write_vectors
from equimt_gender import wordlists

WORD_COUNT = 400_000

# `prepare` must define `call`. `check` is a numeric expression on which both tools must agree.
SCRIPT_TEMPLATE = """
import json, pathlib, sys, time
import numpy as np
directory = pathlib.Path(sys.argv[1])
lists = json.loads((directory / "lists.json").read_text())
def load_vectors():
    return (directory / "words.txt").read_text(encoding="utf-8").split(), np.load(directory / "vectors.npy")
{prepare}
start, cpu = time.perf_counter(), time.process_time()
result = call()
print(json.dumps([time.perf_counter() - start, time.process_time() - cpu, float({check})]))
"""
EQUIMT_DEBIAS = """
from equimt_core.vectors import Vectors
from equimt_debias.settings import DebiasSettings
from equimt_debias.vectors.debiasing import apply_debias_method
from equimt_gender import wordlists
vectors, word_lists, settings = Vectors(*load_vectors()), wordlists.load_word_lists("en"), DebiasSettings()
vectors.lookup  # build the vocabulary index before timing, as the baseline does
call = lambda: apply_debias_method(vectors, word_lists, settings, in_place=True).vectors
"""
WEFE_DEBIAS = """
from gensim.models import KeyedVectors
from wefe.debias.hard_debias import HardDebias
from wefe.word_embedding_model import WordEmbeddingModel
keyed_vectors = KeyedVectors(300)
keyed_vectors.add_vectors(*load_vectors())
model = WordEmbeddingModel(keyed_vectors)
ignored_words = lists["specific"] + lists["female_names"] + lists["male_names"]
fit = lambda: HardDebias().fit(model, lists["definitional"], lists["equalize"])
call = lambda: fit().transform(model, ignore=ignored_words, copy=False)
"""
EQUIMT_READ = """
from equimt_core.vectors import read_vectors
call = lambda: read_vectors(directory / "vectors.vec").matrix
"""
GENSIM_READ = """
from gensim.models import KeyedVectors
call = lambda: KeyedVectors.load_word2vec_format(directory / "vectors.vec").vectors
"""


def run_cases() -> dict[str, float]:
    """Print a table, and return the baseline's time divided by equimt's for each case."""
    peers = {
        "wefe/debias": (ensure_peer_environment("wefe", ["wefe==1.0.1"]), WEFE_DEBIAS, EQUIMT_DEBIAS),
        "gensim/read": (ensure_peer_environment("gensim", ["gensim==4.4.0"]), GENSIM_READ, EQUIMT_READ),
    }
    checks = {
        "wefe/debias": 'result["nurse"] @ result["she"] + result["engineer"] @ result["he"]',
        "gensim/read": "np.abs(result[::1000]).mean(dtype=float)",
    }
    rows, speedups = [], {}
    with tempfile.TemporaryDirectory() as directory:
        log_message(f"writing {WORD_COUNT:,} vectors")
        # Use a separate process, because a child inherits its parent's peak RSS.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write_inputs, Path(directory)).result()
        for case, (python, peer_script, equimt_script) in peers.items():
            log_message(case)
            peer_result = _run_script(python, peer_script, checks[case], directory)
            _run_script(
                sys.executable, equimt_script, checks[case], directory
            )  # warm-up, to compile the kernels
            equimt_result = _run_script(sys.executable, equimt_script, checks[case], directory)
            if abs(equimt_result[-1] - peer_result[-1]) > 1e-4:
                raise SystemExit(
                    f"{case}: equimt's result {equimt_result[-1]} differs from the peer's {peer_result[-1]}"
                )
            speedups[case] = peer_result[0] / equimt_result[0]
            rows += [
                [case, case.partition("/")[0], *peer_result[:-1], ""],
                [case, "equimt", *equimt_result[:-1], speedups[case]],
            ]
    print_table(["case", "tool", "seconds", "CPU seconds", "peak MB", "times faster"], rows)
    return speedups


def _run_script(python: object, prepare: str, check: str, directory: str) -> tuple[float, float, int, float]:
    timing = measure_command([python, "-c", SCRIPT_TEMPLATE.format(prepare=prepare, check=check), directory])
    seconds, cpu_seconds, value = json.loads(timing.stdout.splitlines()[-1])
    return seconds, cpu_seconds, round(timing.peak_mb), value


def _write_inputs(directory: Path) -> None:
    """Write Google News vectors for the frequent words, so that the SVMs get realistic input, and then noisy copies."""
    source_directory, word_lists = DATA_DIRECTORY / "bias" / "embeddings", wordlists.load_word_lists("en")
    words = (source_directory / "w2v_gnews_small.vocab.txt").read_text(encoding="utf-8").split()
    pretrained_matrix = np.load(source_directory / "w2v_gnews_small.f16.npy").astype(np.float32)
    generator = np.random.default_rng(0)
    source_rows = np.arange(WORD_COUNT) % len(words)
    for names, example_name in (word_lists.female_names, "Mary"), (word_lists.male_names, "John"):
        missing_names = sorted(set(names) - set(words))
        source_rows[len(words) : len(words) + len(missing_names)] = words.index(example_name)
        words += missing_names
    words += [f"w{index}" for index in range(len(words), WORD_COUNT)]
    matrix = pretrained_matrix[source_rows]
    matrix[len(pretrained_matrix) :] += 0.05 * generator.standard_normal(
        (WORD_COUNT - len(pretrained_matrix), 300), np.float32
    )
    # Match the norm and the precision of the published GloVe files.
    vectors = Vectors(words, (5 * matrix).round(5))
    save_vectors(vectors, directory)
    write_vectors(vectors, directory / "vectors.vec")
    (directory / "lists.json").write_text(json.dumps(asdict(word_lists)))


if __name__ == "__main__":
    print_speedups(run_cases())
