"""The paper's model on one GPU: `python -m benchmarks.training.gpu [CASE...]`.

`throughput` measures target tokens per second for each `hardware.gpu_step`, at the paper's batch and a quarter of it.
`opennmt` measures OpenNMT-py in float16, with several attention types and accumulation counts; the fastest counts.
`curve` trains with and without CUDA graphs. `decode` translates newstest2013 on the GPU and on the CPU.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import sacrebleu
import yaml

from benchmarks.harness import ROOT, log_message, measure_command, print_speedups, print_table
from benchmarks.training import data
from benchmarks.training.systems import EQUIMT_SYSTEM, OpenNmt, TrainingRun
from benchmarks.training.throughput import (
    THROUGHPUT_COLUMNS,
    MinDuration,
    Throughput,
    measure_equimt_throughput,
    measure_peer_throughput,
)
from equimt_core.io.text import read_lines
from equimt_nmt.settings import TrainSettings

CASES = ["throughput", "opennmt", "curve", "decode"]
GPU_STEPS = ["graphs", "fused", "autograd"]
CORPORA = ["europarl-sample", "news-commentary", "ted-sample", "tatoeba"]
PAPER = yaml.safe_load((ROOT / "workflows/equimt/presets/paper.yaml").read_bytes())
SHORT_TRAINING = yaml.safe_load((ROOT / "benchmarks/six-variants.yaml").read_bytes())["training"] | {
    "steps": 600
}
PEER_SETTINGS = [("scaled-dot", 1), ("scaled-dot-flash", 1), ("scaled-dot-flash", 2)]
"""OpenNMT-py's attention type (`flash` is torch's SDPA) and gradient accumulation count."""
WARM_UP, WINDOW = MinDuration(steps=20, seconds=8), MinDuration(steps=50, seconds=12)


@dataclass(frozen=True)
class Workspace:
    tokenized: Path
    directory: Path

    def create_run(
        self, training: dict[str, object], gpu_step: str = "graphs", **options: object
    ) -> TrainingRun:
        settings = TrainSettings(model=PAPER["model"], training=training)
        directory = Path(tempfile.mkdtemp(dir=self.directory))
        return TrainingRun(settings, self.tokenized, directory, options, on_gpu=True, gpu_step=gpu_step)


def measure_equimt_speeds(workspace: Workspace) -> dict[str, Throughput]:
    speeds, batch_tokens = {}, PAPER["training"]["batch_tokens"]
    for gpu_step, tokens in product(GPU_STEPS, (batch_tokens, batch_tokens // 4)):
        run = workspace.create_run(PAPER["training"] | {"batch_tokens": tokens}, gpu_step)
        speeds[f"equimt, {gpu_step}, {tokens} tokens"] = measure_equimt_throughput(run, WARM_UP, WINDOW)
    return speeds


def measure_peer_speeds(workspace: Workspace, python: str | None, path: Path | None) -> dict[str, Throughput]:
    speeds, environment = {}, {"PYTHONPATH": str(path.absolute())} if path else {}
    for attention, accumulation_count in PEER_SETTINGS:
        name = f"opennmt, {attention}, {accumulation_count} micro-batches"
        run = workspace.create_run(
            PAPER["training"],
            self_attn_type=attention,
            batch_size=PAPER["training"]["batch_tokens"] // accumulation_count,
            accum_count=[accumulation_count],
            batch_size_multiple=8,
            vocab_size_multiple=8,
            num_workers=4,
            prefetch_factor=50,
        )
        try:
            speeds[name] = measure_peer_throughput(OpenNmt(python), run, WARM_UP, WINDOW, environment)
            log_message(f"{name}: {speeds[name].tokens_per_second:,.0f} target tokens/s")
        except RuntimeError as error:
            log_message(f"{name} failed, and is skipped: {error}")
    if not speeds:
        raise SystemExit("OpenNMT-py failed with every configuration")
    return speeds


def train_model(workspace: Workspace, gpu_step: str) -> Path:
    """Run SHORT_TRAINING, print its curve, and return the model's directory."""
    run = workspace.create_run(SHORT_TRAINING, gpu_step=gpu_step)
    seconds = measure_command(EQUIMT_SYSTEM.prepare_training_command(run), cwd=ROOT).seconds
    curve = json.loads((run.directory / "training.json").read_bytes())["curve"]
    log_message(f"gpu_step={gpu_step}: {seconds:.1f} s, {curve}")
    return run.directory / "model"


def compare_decoders(model: Path) -> None:
    source, references = (
        data.get_test_set_path("newstest2013", "en"),
        list(read_lines(data.get_test_set_path("newstest2013", "es"))),
    )
    rows = []
    for name, gpu_count in {"GPU, float32": 1, "CPU, int8": 0}.items():
        command = [sys.executable, "-m", "benchmarks.training.gpu_translation", model, source, model.parent]
        seconds = measure_command([*command, gpu_count], cwd=ROOT).seconds
        hypotheses = list(read_lines(model.parent / "translation.txt"))
        rows.append([name, seconds, sacrebleu.corpus_bleu(hypotheses, [references]).score])
    print_table(["newstest2013", "seconds", "BLEU"], rows)


def run_training_cases(workspace: Workspace, cases: list[str]) -> None:
    model = train_model(workspace, "graphs")
    if "curve" in cases:
        models = model, train_model(workspace, "fused")
        if len({(directory / "weights.safetensors").read_bytes() for directory in models}) > 1:
            raise SystemExit("the weights differ with and without CUDA graphs")
        print("The weights are bit-identical with and without CUDA graphs.")
    if "decode" in cases:
        compare_decoders(model)


def main() -> None:
    """Measure each configuration, and print the throughputs and the speedup."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default, all"
    )
    parser.add_argument(
        "--tokenized", type=Path, help="a tokenize task's output, instead of the local corpora"
    )
    parser.add_argument("--peer-python", help="a Python that has OpenNMT-py; by default, the engine's")
    parser.add_argument("--peer-path", type=Path, help="a directory for that Python's PYTHONPATH")
    arguments = parser.parse_args()
    cases = arguments.cases or CASES
    if unknown := set(cases) - set(CASES):
        parser.error(f"unknown case {min(unknown)!r}")
    with data.open_work_directory(None) as directory:
        tokenized_directory = arguments.tokenized or data.prepare_corpora(
            directory, CORPORA, "newstest2012", "newstest2013", PAPER["tokenizer"]
        )
        workspace = Workspace(tokenized_directory.absolute(), directory)
        if {"curve", "decode"} & set(cases):
            run_training_cases(workspace, cases)
        speeds = measure_equimt_speeds(workspace) if "throughput" in cases else {}
        peer_speeds = (
            measure_peer_speeds(workspace, arguments.peer_python, arguments.peer_path)
            if "opennmt" in cases
            else {}
        )
    if rows := [[name, *speed.format_cells()] for name, speed in (speeds | peer_speeds).items()]:
        print_table(["Trainer", *THROUGHPUT_COLUMNS], rows)
    if speeds and peer_speeds:
        fastest_baseline = max(speed.tokens_per_second for speed in peer_speeds.values())
        full_batch_speeds = {
            step: speeds[f"equimt, {step}, {PAPER['training']['batch_tokens']} tokens"] for step in GPU_STEPS
        }
        print_speedups(
            {
                f"opennmt/gpu/{step}": speed.tokens_per_second / fastest_baseline
                for step, speed in full_batch_speeds.items()
            }
        )


if __name__ == "__main__":
    main()
