"""Benchmark training and decoding against OpenNMT-py and Eole on Tatoeba: `python -m benchmarks.training [CASE...]`."""

import argparse
import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean

from benchmarks.harness import log_message, print_speedups, print_table
from benchmarks.training import decode
from benchmarks.training.data import open_work_directory, prepare_tatoeba
from benchmarks.training.recipes import FASTEST_PEER, MODEL_SIZES, RECIPES, TARGET_BLEU
from benchmarks.training.systems import PEERS, TrainingRun
from benchmarks.training.throughput import (
    THROUGHPUT_COLUMNS,
    MinDuration,
    measure_equimt_throughput,
    measure_peer_throughput,
)
from benchmarks.training.trial import BUDGET_GROWTH_FACTOR, Trial, run_trial
from equimt_core.concurrency.mapping import count_available_cores
from equimt_nmt.settings import TrainingHyperparameters, TrainSettings

CASES = [*(f"{peer}/{size}" for peer in PEERS for size in MODEL_SIZES), "best/time-to-bleu", "opennmt/decode"]
TEST_SET = "tatoeba-test"
MAX_ATTEMPTS = 5
THROUGHPUT_TRAINING_SETTINGS = TrainingHyperparameters(
    steps=2000,
    batch_tokens=4096,
    optimizer="adam",
    learning_rate=0.0005,
    weight_decay=0,
    initialization="glorot",
    dropout=0.1,
    attention_dropout=0.1,
    validate_every=2000,
)
WARM_UP, WINDOW = MinDuration(steps=1, seconds=5), MinDuration(steps=5, seconds=12)


class Benchmark:
    """Runs the cases and collects their speedups."""

    def __init__(self, tokenized_directory: Path, scratch_directory: Path, thread_count: int) -> None:
        self._tokenized_directory, self._scratch_directory, self._thread_count = (
            tokenized_directory,
            scratch_directory,
            thread_count,
        )
        self._get_trained_model = cache(self._train_to_target)
        self.speedups: dict[str, float] = {}

    def measure_throughput(self, cases: Collection[str]) -> None:
        """Measure and print the training throughput for each toolkit and model size in `cases`."""
        rows = []
        for size, model in MODEL_SIZES.items():
            settings, speeds = TrainSettings(model=model, training=THROUGHPUT_TRAINING_SETTINGS), {}
            for name in (name for name in PEERS if f"{name}/{size}" in cases):
                log_message(f"{name}/{size}")
                speeds[name] = measure_peer_throughput(
                    PEERS[name], self._create_run(settings), WARM_UP, WINDOW
                )
            if speeds:
                log_message(f"equimt/{size}")
                target_tokens = mean(speed.tokens_per_step for speed in speeds.values())
                equimt_speed = measure_equimt_throughput(
                    self._create_run(settings), WARM_UP, WINDOW, target_tokens
                )
                self.speedups |= {
                    f"{name}/{size}": equimt_speed.tokens_per_second / baseline_speed.tokens_per_second
                    for name, baseline_speed in speeds.items()
                }
                rows += [
                    [size, name, *speed.format_cells()]
                    for name, speed in ({"equimt": equimt_speed} | speeds).items()
                ]
        if rows:
            print_table(["Model", "Trainer", *THROUGHPUT_COLUMNS], rows)

    def measure_time_to_bleu(self, peer: str) -> None:
        """Measure and print the training time that equimt and `peer` need to reach TARGET_BLEU."""
        rows, seconds = [], {}
        for system in ("equimt", peer):
            trial, bleu = self._get_trained_model(system)
            training, seconds[system] = trial.run.settings.training, trial.timing.seconds
            rows.append(
                [
                    system,
                    training.steps,
                    training.batch_tokens,
                    bleu,
                    seconds[system],
                    trial.timing.cpu_seconds,
                ]
            )
        print_table(["Trainer", "steps", "batch", "BLEU", "seconds", "CPU seconds"], rows)
        self.speedups["best/time-to-bleu"] = seconds[peer] / seconds["equimt"]

    def measure_decoding(self) -> None:
        """Measure and print the decoding time of equimt and OpenNMT-py with the same weights."""
        results = decode.compare_decoders(
            self._get_trained_model("equimt")[0].run, self._create_directory(), TEST_SET
        )
        rows = [
            [system, bleu, timing.seconds, timing.cpu_seconds] for system, (timing, bleu) in results.items()
        ]
        print_table(["Decoder", "BLEU", "seconds", "CPU seconds"], rows)
        self.speedups["opennmt/decode"] = results["opennmt"].timing.seconds / results["equimt"].timing.seconds

    def _train_to_target(self, system: str) -> tuple[Trial, float]:
        """Train `system` with increasing budgets until it reaches TARGET_BLEU. Only the successful run is timed."""
        recipe = RECIPES[system]
        for _ in range(MAX_ATTEMPTS):
            log_message(f"{system}: training on {recipe.token_budget:,} tokens")
            trial = run_trial(
                system, recipe, self._tokenized_directory, self._create_directory(), self._thread_count
            )
            if (bleu := trial.evaluate_bleu(TEST_SET)) >= TARGET_BLEU:
                return trial, bleu
            log_message(f"{system}: BLEU {bleu:.1f} after {trial.timing.seconds:.0f} s is below the target")
            recipe = replace(recipe, token_budget=round(recipe.token_budget * BUDGET_GROWTH_FACTOR))
        raise SystemExit(f"{system} did not reach BLEU {TARGET_BLEU}; search for its recipe again")

    def _create_run(self, settings: TrainSettings) -> TrainingRun:
        return TrainingRun(
            settings, self._tokenized_directory, self._create_directory(), thread_count=self._thread_count
        )

    def _create_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch_directory))


def main() -> None:
    """Run the cases named on the command line, and print their speedups."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--peer", choices=list(PEERS), default=FASTEST_PEER, help="the time-to-BLEU baseline")
    parser.add_argument("--threads", type=int, default=count_available_cores(), help="threads for training")
    parser.add_argument("--work", type=Path, help="a directory that caches the tokenised corpus between runs")
    arguments = parser.parse_args()
    cases = arguments.cases or CASES
    if unknown_cases := set(cases) - set(CASES):
        parser.error(f"unknown case {min(unknown_cases)}; choose from {', '.join(CASES)}")
    with (
        open_work_directory(arguments.work) as work_directory,
        tempfile.TemporaryDirectory(dir=work_directory) as scratch_directory,
    ):
        benchmark = Benchmark(prepare_tatoeba(work_directory), Path(scratch_directory), arguments.threads)
        benchmark.measure_throughput(cases)
        if "best/time-to-bleu" in cases:
            benchmark.measure_time_to_bleu(arguments.peer)
        if "opennmt/decode" in cases:
            benchmark.measure_decoding()
    print_speedups({case: benchmark.speedups[case] for case in CASES if case in cases})


if __name__ == "__main__":
    main()
