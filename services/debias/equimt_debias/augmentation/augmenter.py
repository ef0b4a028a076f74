"""Counterfactual augmentation of a stream of pairs, and the stage `debias-augment`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from equimt_core.concurrency.mapping import map_in_processes
from equimt_core.parallel.reader import Pair, read_aligned_lines
from equimt_core.pipeline.stage import StageContext
from equimt_core.progress import Progress
from equimt_debias.augmentation.counterfactual import SkipReason, generate_counterfactual
from equimt_debias.settings import AugmentSettings

_BATCH_SIZE = 1000


class Augmenter:
    """Generates counterfactuals under `settings` in up to `threads` processes, and counts the outcomes."""

    def __init__(self, settings: AugmentSettings, threads: int, progress: Progress) -> None:
        self._settings = settings
        self._worker_count = threads
        self._progress = progress
        self._outcome_counts: Counter[str] = Counter()

    def __call__(self, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, Pair | None]]:
        """Yield each retained pair of `pairs` in order, with its counterfactual or None."""
        swap_pair = partial(_swap_pair, self._settings)
        for pair_count, (pair, result) in enumerate(
            map_in_processes(swap_pair, pairs, _BATCH_SIZE, self._worker_count), 1
        ):
            self._outcome_counts[result if isinstance(result, str) else "added"] += 1
            if not isinstance(result, str):
                yield pair, result
            elif self._settings.keep == "all":
                yield pair, None
            if pair_count % _BATCH_SIZE == 0:
                self._progress(pair_count, 0, f"{pair_count:,} pairs")

    def get_statistics(self) -> dict[str, Any]:
        """Return the number of pairs read, added, and skipped for each reason."""
        skipped = {
            reason: count for reason, count in sorted(self._outcome_counts.items()) if reason != "added"
        }
        return {
            "pairs": self._outcome_counts.total(),
            "added": self._outcome_counts["added"],
            "skipped": skipped,
        }


def _swap_pair(settings: AugmentSettings, pair: Pair) -> tuple[Pair, Pair | SkipReason]:
    return pair, generate_counterfactual(*pair, settings)


def augment_training_data(settings: AugmentSettings, context: StageContext) -> None:
    """Write the training pairs of `context.inputs` with their counterfactuals, according to `settings`."""
    augmenter = Augmenter(settings, context.threads, context.progress)
    pairs = read_aligned_lines(context.inputs["train.src"], context.inputs["train.tgt"])
    with ExitStack() as stack:
        file_names = ["train.src", "train.tgt", *(["swapped.src"] if settings.target == "translate" else [])]
        source_file, target_file, *swapped_files = (
            stack.enter_context((context.output / name).open("w", encoding="utf-8", newline="\n"))
            for name in file_names
        )
        for pair, counterfactual_pair in augmenter(pairs):
            print(pair[0], file=source_file)
            print(pair[1], file=target_file)
            if counterfactual_pair and swapped_files:
                print(counterfactual_pair[0], file=swapped_files[0])
            elif counterfactual_pair:
                print(counterfactual_pair[0], file=source_file)
                print(counterfactual_pair[1], file=target_file)
    (context.output / "stats.json").write_text(
        json.dumps(augmenter.get_statistics(), indent=2), encoding="utf-8"
    )
