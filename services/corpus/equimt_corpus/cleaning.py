"""The `corpus-clean` stage.

It reads `train/<i>/<j>`, and optionally `dev/<j>`, `test/<NAME>/<j>` and `exclude/<NAME>`, where j indexes the one
or two files of a corpus. It writes `{train,dev,test/<NAME>}.{src,tgt}` and `stats.json`.

The first pass filters pairs into a scratch file and keeps three fingerprints of each, from which duplicates,
overlaps and held-out sets are computed. The second pass writes the remaining pairs in their original order. With
`documents`, a blank pair marks each document boundary and each gap left by held-out text.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from equimt_core.errors import InputError
from equimt_core.io.skipped_input import SkippedInput, merge_skips
from equimt_core.io.text import read_lines, write_lines
from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel.reader import Pair, read_pairs
from equimt_core.parallel.translation_unit import DEFAULT_OPTIONS
from equimt_core.pipeline.stage import StageContext
from equimt_corpus import filters
from equimt_corpus.fingerprints import Fingerprints, build_comparison_keys, compute_fingerprints
from equimt_corpus.pair_buffer import PairBuffer, get_overlap_reason
from equimt_corpus.settings import CleanSettings
from equimt_corpus.statistics import CorpusStatistics


def clean_corpus(settings: CleanSettings, context: StageContext) -> None:
    """Filter, deduplicate and split the corpora in `context.inputs` according to `settings`."""
    skipped: SkippedInput = {}

    def read_group_pairs(name: str) -> Iterator[Pair]:
        files = [path for _, path in sorted(context.get_input_group(name).items())]
        options = settings.read_options.get(name, DEFAULT_OPTIONS)
        group_skips: SkippedInput = {}
        yield from read_pairs(files, settings.source, settings.target, options, group_skips)
        merge_skips(skipped, group_skips, name)

    def list_group_names(prefix: str) -> list[str]:
        names = {name.rpartition("/")[0] for name in context.get_input_group(prefix)}
        return [f"{prefix}/{name}" for name in sorted(names, key=lambda name: (len(name), name))]

    evaluation_sets = {
        name: list(read_group_pairs(name))
        for name in list_group_names("test") + ["dev"] * bool(context.get_input_group("dev"))
    }
    pair_buffer = PairBuffer(map(read_group_pairs, list_group_names("train")), settings, context)
    if settings.deduplicate:
        pair_buffer.drop_pairs("duplicate", pair_buffer.find_duplicates())
    suite_lines = [line for path in context.get_input_group("exclude").values() for line in read_lines(path)]
    pair_buffer.drop_pairs(
        "in_suite", np.isin(pair_buffer.source_fingerprints, _fingerprint_lines(suite_lines))
    )
    for name, pairs in evaluation_sets.items():
        pair_buffer.drop_pairs(
            get_overlap_reason(name),
            pair_buffer.find_overlaps(*(_fingerprint_lines(side) for side in zip(*pairs, strict=True))),
        )

    holdout_sizes = {} if list_group_names("test") else {"test/heldout": settings.holdout.test}
    holdout_sizes |= {} if "dev" in evaluation_sets else {"dev": settings.holdout.dev}
    split_corpus = pair_buffer.hold_out_documents if settings.documents else pair_buffer.hold_out_sentences
    held_out = split_corpus(holdout_sizes, settings.holdout.seed) if holdout_sizes else {}
    if not pair_buffer.keep_mask.any():
        raise InputError(f"no training pair remains after cleaning: {pair_buffer.format_counts()}")

    summary = _write_training_set(pair_buffer, held_out, evaluation_sets, settings, context)
    for name, pairs in evaluation_sets.items():
        for suffix, side in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            write_lines(context.output / f"{name}.{suffix}", side)
    stats = {
        "source": normalize_language_tag(settings.source),
        "target": normalize_language_tag(settings.target),
        "read": pair_buffer.read_count,
        "train": summary.pair_count,
        "dev": len(evaluation_sets.pop("dev")),
        "test": {name.removeprefix("test/"): len(pairs) for name, pairs in evaluation_sets.items()},
        "dropped": pair_buffer.drop_counts,
        **({"skipped_input": skipped} if skipped else {}),
        **summary.to_dict(),
    }
    (context.output / "stats.json").write_text(
        json.dumps(stats, indent=1, ensure_ascii=False), encoding="utf-8"
    )


def _fingerprint_lines(lines: Iterable[str]) -> Fingerprints:
    return compute_fingerprints(build_comparison_keys(filters.normalize_lines(lines)))


def _write_training_set(
    pair_buffer: PairBuffer,
    held_out: dict[int, str],
    evaluation_sets: dict[str, list[Pair]],
    settings: CleanSettings,
    context: StageContext,
) -> CorpusStatistics:
    """Write the retained pairs of `pair_buffer`, and add the `held_out` pairs to `evaluation_sets`."""
    summary = CorpusStatistics(settings.source, settings.target)
    output_directory = context.output
    boundary_mask = pair_buffer.find_document_boundaries(held_out)
    with (
        (output_directory / "train.src").open("wb") as source_file,
        (output_directory / "train.tgt").open("wb") as target_file,
    ):
        for start, sources, targets in pair_buffer.iterate_batches():
            keep_mask = pair_buffer.keep_mask[start : start + len(sources)]
            for offset in np.flatnonzero(~keep_mask).tolist():
                if name := held_out.get(start + offset):
                    separator = [("", "")] * int(boundary_mask[start + offset])
                    evaluation_sets.setdefault(name, []).extend(
                        [*separator, (sources[offset], targets[offset])]
                    )
            sides = [list(compress(lines, keep_mask.tolist())) for lines in (sources, targets)]
            summary.add_batch(*sides)
            boundary_offsets = np.flatnonzero(boundary_mask[start : start + len(sources)][keep_mask]).tolist()
            for file, lines in zip((source_file, target_file), sides, strict=True):
                for offset in boundary_offsets:
                    lines[offset] = f"\n{lines[offset]}"
                file.write("\n".join([*lines, ""]).encode())
            context.progress(start + len(sources), len(pair_buffer.keep_mask), "writing")
    return summary
