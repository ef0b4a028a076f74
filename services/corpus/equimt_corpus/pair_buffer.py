"""Buffer the pairs that pass the filters, with their text on disk and their fingerprints in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.parallel.reader import Pair
from equimt_core.pipeline.stage import StageContext
from equimt_corpus import document_split, filters
from equimt_corpus.document_split import Mask
from equimt_corpus.fingerprints import Fingerprints, build_comparison_keys, compute_fingerprints
from equimt_corpus.settings import CleaningRules
from equimt_corpus.statistics import iterate_pair_batches


def get_overlap_reason(held_out_set: str) -> str:
    """Return the drop reason for a training pair that overlaps `held_out_set`."""
    return "in_dev" if held_out_set == "dev" else "in_test"


class PairBuffer:
    """The pairs of `corpora` that pass the filters in `settings`, with a mask of those kept for training."""

    def __init__(
        self, corpora: Iterable[Iterable[Pair]], settings: CleaningRules, context: StageContext
    ) -> None:
        self.read_count = 0
        self.drop_counts = Counter(
            dict.fromkeys([*filters.REJECTION_REASONS, "duplicate", "in_suite", "in_test", "in_dev"], 0)
        )
        self._path = context.scratch / "pool.txt"
        pair_fingerprints, source_fingerprints, target_fingerprints, document_id_bytes = (
            bytearray() for _ in range(4)
        )
        document_id = 0
        with self._path.open("wb") as file:
            for pairs in corpora:
                document_id += 1
                for batch in iterate_pair_batches(pairs):
                    sources, targets = map(filters.normalize_lines, batch)
                    source_keys, target_keys = build_comparison_keys(sources), build_comparison_keys(targets)
                    rows = zip(sources, targets, source_keys, target_keys, strict=True)
                    reasons = [filters.find_rejection_reason(*row, settings) for row in rows]
                    self.drop_counts.update(filter(None, reasons))
                    is_accepted = [not reason for reason in reasons]
                    lines = [
                        f"{source}\t{target}\n".encode()
                        for source, target in compress(zip(sources, targets, strict=True), is_accepted)
                    ]
                    file.writelines(lines)
                    pair_fingerprints += compute_fingerprints(lines).tobytes()
                    source_fingerprints += compute_fingerprints(compress(source_keys, is_accepted)).tobytes()
                    target_fingerprints += compute_fingerprints(compress(target_keys, is_accepted)).tobytes()
                    if settings.documents:
                        is_blank = [
                            not (source + target).strip()
                            for source, target in zip(sources, targets, strict=True)
                        ]
                        batch_document_ids = document_id + np.cumsum(is_blank, dtype=np.int64)
                        document_id_bytes += batch_document_ids[is_accepted].tobytes()
                        document_id = int(batch_document_ids[-1])
                    self.read_count += len(sources)
                    context.progress(self.read_count, 0, "filtering")
        self._pair_fingerprints = np.frombuffer(pair_fingerprints, "<u8")
        self.source_fingerprints = np.frombuffer(source_fingerprints, "<u8")
        self.target_fingerprints = np.frombuffer(target_fingerprints, "<u8")
        self.keep_mask = np.ones(len(self.source_fingerprints), bool)
        self.document_ids = np.frombuffer(document_id_bytes, np.int64)
        """The document ID of each pair, or empty if the corpus has no documents."""

    def format_counts(self) -> str:
        """Return the number of pairs read and the number dropped for each reason, for an error message."""
        drop_summary = "".join(
            f", {count:,} dropped as {reason}" for reason, count in self.drop_counts.items() if count
        )
        return f"{self.read_count:,} read{drop_summary}"

    def drop_pairs(self, reason: str, mask: Mask) -> None:
        """Drop the retained pairs in `mask`, and count them under `reason`."""
        self.drop_counts[reason] += int(np.count_nonzero(self.keep_mask & mask))
        self.keep_mask &= ~mask

    def find_duplicates(self) -> Mask:
        """Return a mask of the pairs that are identical to an earlier pair."""
        is_duplicate = np.ones(len(self.keep_mask), bool)
        is_duplicate[np.unique(self._pair_fingerprints, return_index=True)[1]] = False
        return is_duplicate

    def find_overlaps(self, sources: Fingerprints, targets: Fingerprints) -> Mask:
        """Return a mask of the pairs whose source fingerprint is in `sources` or target fingerprint in `targets`."""
        return np.isin(self.source_fingerprints, sources) | np.isin(self.target_fingerprints, targets)

    def hold_out_sentences(self, sizes: dict[str, int], seed: int) -> dict[int, str]:
        """Hold out pairs with distinct sources for each set in `sizes`, and return the set name by pair index.

        The selection order is a hash of the source and `seed`, so it is independent of the rest of the corpus.
        """
        candidates = np.flatnonzero(self.keep_mask)
        ranked = candidates[np.unique(self._compute_ranks(seed)[candidates], return_index=True)[1]]
        max_count = len(ranked) // 10
        selected_indices = {}
        for name, size in sizes.items():
            selected_indices[name], ranked = np.split(ranked, [min(size, max_count)])
        return self._remove_held_out(selected_indices)

    def hold_out_documents(self, sizes: dict[str, int], seed: int) -> dict[int, str]:
        """Hold out whole documents for each set in `sizes`, and return the set name by pair index.

        Text without document boundaries is held out in spans with a margin. `seed` determines the selection.
        """
        masks = document_split.select_held_out_lines(self.document_ids, self._compute_ranks(seed), sizes)
        held_out = self._remove_held_out(
            {name: np.flatnonzero(line_mask & self.keep_mask) for name, line_mask in masks.items()}
        )
        membership = np.array(list(masks.values()))
        self.drop_pairs(
            "near_held_out",
            document_split.expand_by_margin(np.logical_or.reduce(membership), self.document_ids),
        )
        self.document_ids = self.document_ids + np.cumsum(np.diff(membership, prepend=False).any(axis=0))
        return held_out

    def _compute_ranks(self, seed: int) -> Fingerprints:
        return self.source_fingerprints * (
            compute_fingerprints([b"%d" % seed])[0] | np.uint64(1)
        )  # odd, so it is a bijection

    def _remove_held_out(self, selected_indices: dict[str, NDArray[np.intp]]) -> dict[int, str]:
        if not all(map(len, selected_indices.values())):
            raise InputError(
                f"{len(np.unique(self.source_fingerprints[self.keep_mask]))} distinct sentences are too few to split "
                f"({self.format_counts()}); add more pairs, or set corpus.dev and tests"
            )
        for indices in selected_indices.values():
            self.keep_mask[indices] = False
        for name, indices in selected_indices.items():
            self.drop_pairs(
                get_overlap_reason(name),
                self.find_overlaps(self.source_fingerprints[indices], self.target_fingerprints[indices]),
            )
        return {index: name for name, indices in selected_indices.items() for index in indices.tolist()}

    def find_document_boundaries(self, held_out: dict[int, str]) -> Mask:
        """Return a mask of the pairs that start a new document in their set: training or one in `held_out`."""
        boundary_mask = np.zeros(len(self.keep_mask), bool)
        if len(self.document_ids):
            indices_by_set = (
                [index for index in held_out if held_out[index] == name] for name in {*held_out.values()}
            )
            for indices in (np.flatnonzero(self.keep_mask), *map(np.array, indices_by_set)):
                boundary_mask[indices[1:]] = np.diff(self.document_ids[indices]) != 0
        return boundary_mask

    def iterate_batches(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Yield all buffered pairs in batches: the index of the first pair, the sources and the targets."""
        start = 0
        with self._path.open("rb") as file:
            while lines := file.readlines(1 << 20):
                fields = b"".join(lines).decode().replace("\n", "\t").split("\t")
                yield start, fields[0:-1:2], fields[1::2]
                start += len(lines)
