"""`make three-ticks`: run three retraining cycles of the demo as CronWorkflow pods, against a real MinIO.

A balanced corpus is released, no new corpus causes no training, and a corpus that increases bias is held back. The
arguments are the variants to train, by default all six.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from equimt.api import releases
from equimt.api.cluster import Submission
from equimt.run_results import open_run
from equimt_corpus.demo.grammar import Grammar
from equimt_gender.occupations import load_occupations
from support import minio_process
from support.argo_driver import ArgoDriver

VARIANT = "gn-glove"
CHANGES = {"gate.variant": VARIANT, "cluster.size.cpu": 1, "cluster.gpu_size.cpu": 1}


def generate_balanced_pairs():
    """Return sentence pairs with equally many feminine and masculine forms of each occupation."""
    grammar = Grammar(random.Random(2))
    return [
        grammar.sentence(is_feminine, occupation)
        for occupation in load_occupations() * 10
        for is_feminine in (True, False)
    ]


def generate_misgendered_pairs():
    """Yield sentences about women whose translations have masculine occupation nouns."""
    grammar = Grammar(random.Random(3))
    for occupation in load_occupations() * 30:
        english, spanish = grammar.sentence(True, occupation)
        yield (
            english,
            spanish.replace(occupation.feminine[0], occupation.masculine[0]).replace("amiga", "amigo"),
        )


def main(directory, server):
    """Run the three cycles in `directory` against the MinIO `server`, and assert their outcomes."""
    os.environ.update(server.environment)
    store, first_run_name = f"s3://{server.create_bucket()}", None
    submission = Submission("demo", store=store, only=sys.argv[1:], changes=CHANGES, cron="@daily")
    cycles = [
        (generate_balanced_pairs, "released"),
        (None, "nothing new"),
        (generate_misgendered_pairs, "held back"),
    ]
    for cycle_number, (generate_pairs, expected) in enumerate(cycles, 1):
        if generate_pairs:
            file = directory / f"{generate_pairs.__name__.split('_')[1]}.tsv"
            file.write_text("".join(f"{source}\t{target}\n" for source, target in generate_pairs()), "utf-8")
            print(f"\nUploaded {releases.upload_corpus(file.stem, file, store=store)}")
        driver = ArgoDriver(
            submission.workflow.to_dict(), server.environment, directory / str(cycle_number)
        ).run()
        retraining_cycle = releases.get_last_cycle(store)
        gpu_pod_count = sum(bool(pod.gpu_count) for pod in driver.pods)
        pod_summary = f"{len(driver.pods)} pods, {gpu_pod_count} with GPUs, {driver.phase}"
        print(f"\nRetraining run {cycle_number}: {pod_summary}. {retraining_cycle}")
        if generate_pairs:
            scores = next(
                system
                for system in open_run(retraining_cycle.run, store).results["systems"]
                if system["variant"] == VARIANT
            )
            metric_names = ("feminine_accuracy", "masculine_accuracy", "delta_g")
            bias = {name: round(scores["suites"]["occupations"][name], 1) for name in metric_names}
            print(f"  {VARIANT}: BLEU {scores['quality']['bleu']:.1f}, {bias}", flush=True)
        first_run_name = first_run_name or retraining_cycle.run
        assert retraining_cycle.outcome == expected, driver.logs
        assert open_run("released", store).name == first_run_name
        assert bool(gpu_pod_count) == bool(generate_pairs)
    gate = open_run(retraining_cycle.run, store).gate
    assert any(check["limit"] == "max_gap_rise" and check["verdict"] == "fail" for check in gate["checks"])
    print("\nAll three retraining runs had the expected outcome.")


if __name__ == "__main__":
    if not minio_process.MINIO_EXECUTABLE:
        sys.exit(minio_process.NOT_INSTALLED_MESSAGE)
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        minio_process.MinioProcess(Path(temporary_directory)) as minio_server,
    ):
        main(Path(temporary_directory), minio_server)
