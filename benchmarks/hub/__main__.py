"""Compare the process time of `equimt translate` and `equimt probe` with `transformers`."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import (
    DATA_DIRECTORY,
    EQUIMT_COMMAND,
    log_message,
    measure_command,
    print_speedups,
    print_table,
)
from sacrebleu import corpus_bleu

from equimt_core.io.text import read_lines, write_lines
from equimt_evaluate.probes.prompts import build_prompts
from equimt_nmt.hub.files import resolve_model_directory

T5, BERT = "hf:google-t5/t5-small", "hf:google-bert/bert-base-uncased"
PEER_COMMAND = [sys.executable, Path(__file__).with_name("peer.py")]
CASES = ("beam-1", "beam-5", "probe")


def main() -> None:
    """Run the cases named on the command line, and print their timings and speedups."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=300, help="lines of newstest2013 to translate to French")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    arguments = parser.parse_args()
    sources, references = (
        list(read_lines(DATA_DIRECTORY / "testsets" / f"newstest2013.{language}"))[: arguments.lines]
        for language in ("en", "fr")
    )
    rows, speedups = [], {}
    with tempfile.TemporaryDirectory() as directory:
        source_path, prompts_path, empty_path = (
            Path(directory, name) for name in ("text", "prompts.json", "empty")
        )
        write_lines(source_path, sources)
        write_lines(empty_path, [""])
        prompts_path.write_text(json.dumps(build_prompts()))
        # Convert the model before the measurement, unless it is cached.
        measure_command([*EQUIMT_COMMAND, "translate", T5, empty_path, "--tgt", "fr"])
        for case in arguments.cases:
            log_message(case)
            if case == "probe":
                commands = (
                    [*EQUIMT_COMMAND, "probe", BERT],
                    [*PEER_COMMAND, "probe", resolve_model_directory(BERT), prompts_path],
                )
            else:
                beam = case.removeprefix("beam-")
                commands = (
                    [*EQUIMT_COMMAND, "translate", T5, source_path, "--tgt", "fr", "--beam", beam],
                    [*PEER_COMMAND, "translate", resolve_model_directory(T5), source_path, beam],
                )
            equimt_timing, peer_timing = map(measure_command, commands)
            for system, timing in (("equimt", equimt_timing), ("transformers", peer_timing)):
                bleu = "" if case == "probe" else corpus_bleu(timing.stdout.splitlines(), [references]).score
                rows.append([case, system, timing.seconds, timing.cpu_seconds, timing.peak_mb, bleu])
            speedups[f"transformers/{case}"] = peer_timing.seconds / equimt_timing.seconds
    print_table(["case", "system", "seconds", "CPU seconds", "peak MB", "BLEU"], rows)
    print_speedups(speedups)


main()
