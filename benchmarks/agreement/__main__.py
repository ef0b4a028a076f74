"""Score the agreement model on development data, by language and threshold. It reads no test reference.

python -m benchmarks.agreement [--sets geneval gate] [--languages es fr] [--errors] [--speed]
"""

import argparse
import sys
from pathlib import Path

from benchmarks.agreement.cases import CASE_SETS, Case
from benchmarks.agreement.scoring import TaggedCase, score_cases, tag_cases
from benchmarks.harness import ROOT, measure_command, print_table
from equimt_nmt.agreement.model import DEFAULT_THRESHOLD, MODEL_DIRECTORY, AgreementModel
from equimt_nmt.agreement.training.splits import load_splits
from equimt_nmt.agreement.words import LANGUAGES


def print_errors(cases: list[Case], tagged_cases: list[TaggedCase]) -> None:
    for case, tagged_texts in zip(cases, tagged_cases, strict=True):
        outputs = [text.repair(DEFAULT_THRESHOLD) for text in tagged_texts if text]
        if wrong_outputs := [output for output in dict.fromkeys(outputs) if output != case.reference]:
            marked = [
                (gender, [case.source[start:end] for start, end in spans]) for spans, gender in case.people
            ]
            print(f"{case.source} {marked}", case.reference, *wrong_outputs, "", sep="\n")


def print_speed(model_directory: Path) -> None:
    rows = []
    for workload in ("news", "all-marked"):
        command = [sys.executable, "-m", "benchmarks.agreement.speed", workload, model_directory.resolve()]
        timing = measure_command(command, cwd=ROOT)
        rows.append([workload, timing.stdout.strip(), timing.seconds, timing.cpu_seconds, timing.peak_mb])
    print_table(["3,000 segments", "requests", "seconds", "CPU seconds", "peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model-directory", type=Path, default=MODEL_DIRECTORY)
    parser.add_argument("--sets", nargs="+", choices=CASE_SETS, default=list(CASE_SETS))
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--thresholds", nargs="+", type=float, default=[0.5, DEFAULT_THRESHOLD, 0.99])
    parser.add_argument(
        "--errors", action="store_true", help="print each wrong output at the default threshold"
    )
    parser.add_argument("--speed", action="store_true", help="time 3,000 segments instead")
    arguments = parser.parse_args()
    model = AgreementModel(model_directory=arguments.model_directory)
    if arguments.speed:
        print_speed(arguments.model_directory)
        return
    splits = load_splits()
    rows = []
    for set_name in arguments.sets:
        for language in arguments.languages:
            cases = CASE_SETS[set_name](language, splits)
            tagged_cases = tag_cases(model, cases, language, min(arguments.thresholds))
            if arguments.errors:
                print_errors(cases, tagged_cases)
            for threshold in arguments.thresholds if cases else ():
                scores = score_cases(tagged_cases, language, threshold).values()
                cells = ["" if score is None else f"{score:.1f}" for score in scores]
                rows.append([set_name, language, len(cases), str(threshold), *cells])
    print_table(
        ["set", "language", "cases", "threshold", "exact", "precision", "recall", "right changed"], rows
    )


if __name__ == "__main__":
    main()
