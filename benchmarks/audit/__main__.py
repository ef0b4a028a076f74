"""Compare the process time of `equimt score` and the `sacrebleu` command."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import sacrebleu
from benchmarks.harness import (
    DATA_DIRECTORY,
    EQUIMT_COMMAND,
    Timing,
    ensure_peer_environment,
    log_message,
    measure_command,
    print_speedups,
    print_table,
)

from equimt_core.io.text import read_lines, write_lines

REPEAT_COUNT = 3
PEER_METRICS = ("bleu", "chrf", "ter")
WINOMT_TRANSLATIONS = DATA_DIRECTORY / "bias" / "winomt" / "translations"
# pip byte-compiled sacreBLEU at install time. An editable equimt is byte-compiled on its first run.
ENVIRONMENT = {"EQUIMT_DATA": str(DATA_DIRECTORY), "PYTHONDONTWRITEBYTECODE": ""}


def measure_fastest_runs(*commands: Sequence[object], repeat_count: int = REPEAT_COUNT) -> list[Timing]:
    """Return the fastest of `repeat_count` runs of each of `commands`, interleaved to equalise machine load."""
    rounds = [[measure_command(command, ENVIRONMENT) for command in commands] for _ in range(repeat_count)]
    return [min(timings, key=lambda timing: timing.seconds) for timings in zip(*rounds, strict=True)]


def iterate_score_cases() -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the name, translations and references of each case. The first is `sacrebleu/score`."""
    google, bing = (
        [line.partition(" ||| ")[2] for line in read_lines(WINOMT_TRANSLATIONS / system / "en-es.txt")]
        for system in ("google", "bing")
    )
    yield "WinoMT, Google against Bing", google, bing
    if not shutil.which("apertium"):
        log_message("no apertium command, so the news cases are skipped")
        return
    news_path = DATA_DIRECTORY / "testsets" / "newstest2013"
    english = news_path.with_suffix(".en").read_text("utf-8")
    process = subprocess.run(
        ["apertium", "-u", "eng-spa"], input=english, capture_output=True, encoding="utf-8", check=True
    )
    translations, references = (
        process.stdout.removesuffix("\n").split("\n"),
        list(read_lines(news_path.with_suffix(".es"))),
    )
    for line_count in (len(references), 200, 20):
        yield "newstest2013, Apertium", translations[:line_count], references[:line_count]


def benchmark_score(directory: Path) -> float:
    """Check that both tools give equal scores, print their timings, and return the speedup of the first case.

    The input files are written to `directory`.
    """
    peer_executable = ensure_peer_environment(
        "sacrebleu", [f"sacrebleu=={sacrebleu.__version__}"], interpreter=sys.executable
    ).with_name("sacrebleu")
    hypothesis_path, reference_path, rows = directory / "hyp.txt", directory / "ref.txt", []
    for name, translations, references in iterate_score_cases():
        log_message(f"score: {name}, {len(references):,} lines")
        write_lines(hypothesis_path, translations)
        write_lines(reference_path, references)
        equimt_timing, peer_timing = measure_fastest_runs(
            [*EQUIMT_COMMAND, "score", "--ref", reference_path, "--hyp", hypothesis_path, "--json"],
            [
                peer_executable,
                reference_path,
                "-i",
                hypothesis_path,
                "-m",
                *PEER_METRICS,
                "-w",
                4,
                "-f",
                "json",
            ],
            repeat_count=REPEAT_COUNT if len(references) < 1000 or not rows else 1,
        )
        scores = [json.loads(equimt_timing.stdout)[metric] for metric in PEER_METRICS]
        if scores != [metric["score"] for metric in json.loads(peer_timing.stdout)]:
            raise SystemExit(f"the scores differ on {name}:\n{equimt_timing.stdout}\n{peer_timing.stdout}")
        speedups = (
            peer_timing.seconds / equimt_timing.seconds,
            peer_timing.cpu_seconds / equimt_timing.cpu_seconds,
        )
        rows.append([name, f"{len(references):,}", equimt_timing.seconds, peer_timing.seconds, *speedups])
    print("BLEU, chrF and TER, equal to four decimals. equimt also gives METEOR and intervals.")
    print_table(["score", "lines", "equimt, s", "sacrebleu, s", "times faster", "in CPU time"], rows)
    return rows[0][4]


def main() -> None:
    """Run the benchmark and print its speedup."""
    with tempfile.TemporaryDirectory() as directory:
        speedup = benchmark_score(Path(directory))
    print_speedups({"sacrebleu/score": speedup})


if __name__ == "__main__":
    main()
