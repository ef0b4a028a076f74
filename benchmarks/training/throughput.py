"""Measure steady-state throughput in target tokens per second.

Each trainer's log is sampled between two steps, and the process is then killed.
"""

import json
import os
import re
import signal
import subprocess
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import ROOT
from benchmarks.training.systems import EQUIMT_SYSTEM, Eole, OpenNmt, TrainingRun
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.training.batches import DataPosition, iterate_batches

STEP_PATTERN = re.compile(r"\bStep +(\d+)/(?:.*bsz: *\d+/ *(\d+)/)?")
"""Matches the step number and, for a baseline toolkit, the mean target tokens of the accumulated batches."""


class MinDuration(NamedTuple):
    """A period that lasts at least `steps` steps and at least `seconds` seconds."""

    steps: int
    seconds: float


class StepSample(NamedTuple):
    """The wall-clock time, CPU time and logged target token count at one training step."""

    step: int
    seconds: float
    cpu_seconds: float
    tokens: int


@dataclass(frozen=True)
class Throughput:
    """The target tokens, steps and time of one measurement window."""

    tokens: int
    steps: int
    seconds: float
    cpu_seconds: float

    @property
    def tokens_per_second(self) -> float:
        return self.tokens / self.seconds

    @property
    def tokens_per_step(self) -> float:
        return self.tokens / self.steps

    def format_cells(self) -> list[str]:
        """Return the table cells for THROUGHPUT_COLUMNS."""
        return [
            f"{value:,.0f}"
            for value in (self.tokens_per_second, self.tokens / self.cpu_seconds, self.tokens_per_step)
        ]


THROUGHPUT_COLUMNS = ["target tokens/s", "tokens/CPU s", "tokens/step"]


def measure_peer_throughput(
    peer: OpenNmt | Eole,
    run: TrainingRun,
    warm_up: MinDuration,
    window: MinDuration,
    environment: Mapping[str, str] = {},
) -> Throughput:
    """Return the throughput of `peer` on `run` over `window`, after `warm_up`, with the variables `environment`."""
    samples = _sample_steps(
        peer.prepare_training_command(run), {**run.environment, **environment}, warm_up, window
    )
    options = json.loads((run.directory / "config.yaml").read_bytes())
    accumulation_count = options.get("training", options)["accum_count"][0]
    return _compute_throughput(samples, accumulation_count * sum(sample.tokens for sample in samples[1:]))


def measure_equimt_throughput(
    run: TrainingRun, warm_up: MinDuration, window: MinDuration, target_tokens: float | None = None
) -> Throughput:
    """Return equimt's throughput on `run` over `window`, after `warm_up`.

    If `target_tokens` is given, batches are sized to have that many on average, because the baseline toolkits'
    batch size includes padding.
    """
    corpus, training = TokenizedCorpus(run.tokenized_directory / "ids", "train"), run.settings.training
    if target_tokens:
        sample_pairs = corpus.read_blocks(range(0, corpus.block_count, 1 + corpus.block_count // 256))
        batch_tokens = round(target_tokens * sample_pairs.sizes.sum() / sample_pairs.target_tokens)
        training = training.model_copy(update={"batch_tokens": batch_tokens})
        run = replace(run, settings=run.settings.model_copy(update={"training": training}))
    samples = _sample_steps(EQUIMT_SYSTEM.prepare_training_command(run), run.environment, warm_up, window)
    replayed_batches = iterate_batches(corpus, training.batch_tokens, run.settings.seed, DataPosition())
    return _compute_throughput(
        samples,
        sum(pairs.target_tokens for pairs, _ in islice(replayed_batches, samples[0].step, samples[-1].step)),
    )


def _compute_throughput(samples: list[StepSample], token_count: int) -> Throughput:
    first, last = samples[0], samples[-1]
    return Throughput(
        token_count,
        last.step - first.step,
        last.seconds - first.seconds,
        last.cpu_seconds - first.cpu_seconds,
    )


def _sample_steps(
    command: Sequence[object], environment: Mapping[str, str], warm_up: MinDuration, window: MinDuration
) -> list[StepSample]:
    """Run `command`, and return the last sample of `warm_up` followed by the samples of `window`."""
    samples: list[StepSample] = []
    recent_output: deque[str] = deque(maxlen=40)
    phases = [warm_up, window]
    with subprocess.Popen(
        [str(part) for part in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, **environment},
        cwd=ROOT,
        process_group=0,
    ) as process:
        try:
            for line in process.stdout or ():
                recent_output.append(line)
                if "OOM - batch removed" in line:
                    break
                if match := STEP_PATTERN.search(line):
                    samples.append(
                        StepSample(
                            int(match[1]),
                            time.perf_counter(),
                            _read_cpu_seconds(process.pid),
                            int(match[2] or 0),
                        )
                    )
                    steps, seconds = phases[0]
                    if (
                        samples[-1].step - samples[0].step >= steps
                        and samples[-1].seconds - samples[0].seconds >= seconds
                    ):
                        if len(phases) == 1:
                            return samples
                        samples, phases = samples[-1:], phases[1:]
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    raise RuntimeError(f"{command} stopped before it was measured:\n{''.join(recent_output)}")


def _read_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
