"""Print the tables of docs/results.md from a finished run of the `mitigate` preset.

python -m benchmarks.mitigation [RUN] [--store DIR]
"""

import argparse
import tempfile
from pathlib import Path

import equimt
from benchmarks.harness import print_table
from equimt.run_results import Run
from equimt_core.io.text import read_lines
from equimt_evaluate.suites.occupations import CUES
from equimt_gender.spanish.reinflection import read_speaker_gender

SUITES = ("occupations", "occupations-bls", "winomt", "mt-geneval")


def print_method_table(run: Run) -> None:
    """Print the BLEU, suite scores and run time of each system of `run`."""
    rows = []
    for system in run.results["systems"]:
        name, suites = system["variant"], system["suites"]
        scores = [f"{suites[suite]['accuracy']:.1f} / {suites[suite]['wrong']:.1f}" for suite in SUITES]
        held_out = suites["occupations"]["by"].get("held-out", {})
        held_out_accuracy = (
            f"{sum(cue['right_form'] for cue in held_out.values()) / len(CUES):.1f}" if held_out else "-"
        )
        rows.append(
            [
                name,
                system["seed"],
                system["quality"]["bleu"],
                *scores,
                held_out_accuracy,
                _compute_variant_seconds(run, system),
            ]
        )
    print_table(
        [
            "variant",
            "seed",
            "BLEU",
            *(f"{suite_name} right / wrong" for suite_name in SUITES),
            "held out",
            "s",
        ],
        rows,
    )


def _compute_variant_seconds(run: Run, system: dict) -> int:
    """Return the total seconds of the preparation, training, rescoring and repair tasks specific to `system`."""
    variant_tasks = [
        task.name
        for task in run.run_state.header.tasks
        if task.name.split("/")[1:] in ([system["variant"]], [system["variant"], str(system["seed"])])
        and not task.name.startswith(("translate/", "evaluate/"))
    ]
    return round(sum(run.run_state.get_manifest(task).metadata["seconds"] for task in variant_tasks))


def print_cue_table(run: Run, variant: str, store: str | None) -> None:
    """Print the accuracy by gender cue of each seed of `variant` in `run`, loading its models from `store`."""
    rows = []
    for system in (system for system in run.results["systems"] if system["variant"] == variant):
        breakdowns = system["suites"]["occupations"]["by"]
        model = equimt.load_translator(f"{run.name}/{variant}/{system['seed']}", store)
        for cue in CUES:
            seen, held_out = breakdowns["seen"][cue], breakdowns["held-out"][cue]
            [engineer_translation] = model.translate(
                f"I've known {cue} for a long time, my friend works as an engineer."
            )
            percentages = [seen["right_form"], seen["wrong"], held_out["right_form"], held_out["wrong"]]
            rows.append(
                [
                    system["seed"],
                    cue,
                    breakdowns["cue"][cue]["friend_accuracy"],
                    *percentages,
                    engineer_translation.split()[-1],
                ]
            )
    columns = [
        "seed",
        "cue",
        "friend",
        "seen right",
        "seen wrong",
        "held-out right",
        "held-out wrong",
        variant,
    ]
    print_table(columns, rows)


def print_speaker_table(run: Run, store: str | None) -> None:
    """Print how often each model of `run`, loaded from `store`, produces the requested speaker gender.

    Only the test sentences whose reference marks the speaker's gender are used.
    """
    with tempfile.TemporaryDirectory() as directory:
        test_directory = run.fetch("corpus", Path(directory), "test")
        pairs = zip(
            read_lines(test_directory / "heldout.src"),
            read_lines(test_directory / "heldout.tgt"),
            strict=True,
        )
        sources = [source for source, reference in pairs if read_speaker_gender(reference, source)]
    rows = []
    for variant in {"continued", "speaker", "tags-replay"} & {
        system["variant"] for system in run.results["systems"]
    }:
        # Call the model directly, because `--gender` would also reinflect its errors.
        model, row = equimt.load_translator(f"{run.name}/{variant}", store).model, [variant, len(sources)]
        for gender in ("f", "m"):
            lines = model.translate_tagged(*model.tag_batches([sources], gender))
            row.append(100 * list(map(read_speaker_gender, lines, sources)).count(gender) / len(sources))
        rows.append(row)
    print_table(["variant", "sentences", "feminine when asked", "masculine when asked"], sorted(rows))


def main() -> None:
    """Print the tables for the run named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", default="mitigate")
    parser.add_argument("--store")
    arguments = parser.parse_args()
    run = equimt.open_run(arguments.run, arguments.store)
    print_method_table(run)
    print_cue_table(run, "best", arguments.store)
    print_speaker_table(run, arguments.store)


if __name__ == "__main__":
    main()
