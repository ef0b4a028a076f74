"""Beam search and scoring in torch, for GPUs. It computes in float32 and matches CTranslate2's results.

Shapes: B sentences, K hypotheses of each, R = B K rows, S source tokens, L target tokens, V target vocabulary.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from equimt_core.errors import InputError
from equimt_nmt.decoding.base import TokenPairs, score_within_limit
from equimt_nmt.decoding.segmentation import Batch, Tokens
from equimt_nmt.gpu_errors import translate_gpu_errors
from equimt_nmt.settings import DecodingSettings

UNKNOWN_TOKEN = "<unk>"
CPU_BATCH_BYTES = 1 << 28


class DecoderState(Protocol):
    """An encoded batch, and the keys and values of the target tokens so far."""

    def decode(self, tokens: Tensor) -> Tensor:
        """Append `tokens` [R, L] and return their logits [R, L, V]. L is 1 except in the first call."""

    def select_rows(self, rows: Tensor) -> None:
        """Reorder the state by the row indices `rows`, which may repeat."""


@dataclass(frozen=True)
class TorchModel:
    """An encoder-decoder model with its vocabularies and special token ids."""

    encode: Callable[[Tensor, Tensor], DecoderState]
    """Takes padded source ids [B, S] and a mask [B, S] that is false for padding."""
    device: torch.device
    source_ids: Mapping[str, int]
    target_ids: Mapping[str, int]
    start_id: int
    end_id: int
    suppressed_ids: list[int]
    max_positions: int
    state_size: int
    """The decoder's layer count times its width."""


class TorchDecoder:
    """Decodes with `model`, in batches sized to the free device memory."""

    def __init__(self, model: TorchModel, decoding: DecodingSettings) -> None:
        self._model, self._decoding = model, decoding
        self._tokens = {index: token for token, index in model.target_ids.items()}
        on_gpu = model.device.type == "cuda"
        self._batch_bytes = torch.cuda.mem_get_info(model.device)[0] // 4 if on_gpu else CPU_BATCH_BYTES

    def __call__(self, batches: list[Batch], prefix: Sequence[str] = ()) -> list[Tokens]:
        """Return the best translation of each sentence. `prefix` is forced, and omitted from the result."""
        results: list[list[int]] = []
        prefix_ids = _look_up_ids(self._model.target_ids, prefix)
        for max_length, group in groupby(batches, key=lambda batch: batch[1]):
            sentences = [sentence for batch, _ in group for sentence in batch]
            row_bytes = self._estimate_row_bytes(max(map(len, sentences)) + max_length, logit_count=1)
            batch_size = max(1, self._batch_bytes // (row_bytes * self._decoding.beam))
            for start in range(0, len(sentences), batch_size):
                with guard_gpu_inference():
                    results += self._search_batch(
                        sentences[start : start + batch_size], max_length, prefix_ids
                    )
        return [[self._tokens.get(index, UNKNOWN_TOKEN) for index in result] for result in results]

    def score_pairs(self, pairs: TokenPairs, prefix_length: int = 0) -> list[float]:
        """Return the log-probability of each target in `pairs`, excluding its first `prefix_length` tokens."""
        return score_within_limit(
            pairs,
            self._model.max_positions,
            lambda valid_pairs: self._score_valid_pairs(valid_pairs, prefix_length),
        )

    def _score_valid_pairs(self, pairs: TokenPairs, prefix_length: int) -> list[float]:
        model, scores = self._model, np.empty(len(pairs))
        lengths = np.array([max(map(len, pair)) + 1 for pair in pairs], int)
        remaining = np.argsort(-lengths, kind="stable")
        while len(remaining):
            length = lengths[remaining[0]]
            batch_size = max(1, self._batch_bytes // self._estimate_row_bytes(2 * length, logit_count=length))
            indices, remaining = remaining[:batch_size], remaining[batch_size:]
            targets = [_look_up_ids(model.target_ids, pairs[index][1]) for index in indices]
            with guard_gpu_inference():
                tokens, mask = self._pad_sentences(
                    [[model.start_id, *target, model.end_id] for target in targets]
                )
                logits = self._encode_sentences([pairs[index][0] for index in indices]).decode(tokens[:, :-1])
                token_scores = logits.log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0]
                scores[indices] = token_scores.where(mask[:, 1:], 0)[:, prefix_length:].sum(1).tolist()
        return scores.tolist()

    def _search_batch(self, sentences: list[Tokens], max_length: int, prefix: list[int]) -> list[list[int]]:
        """Return the best token ids after `prefix` for each of `sentences`, by beam search.

        A sentence is finished when K of its hypotheses have ended, or at `max_length` tokens.
        """
        model, beam, count = self._model, self._decoding.beam, len(sentences)
        state, active = self._encode_sentences(sentences), torch.arange(count, device=model.device)
        tokens = active.new_tensor([model.start_id, *prefix]).repeat(count, 1)  # [R, L]
        logits, scores = state.decode(tokens)[:, -1], torch.zeros(count, 1, device=model.device)
        best_tokens = active.new_full((count, max_length + 1), model.end_id)
        best_scores, ended_counts = scores.new_full((count,), -math.inf), torch.zeros_like(active)
        suppressed = active.new_tensor(model.suppressed_ids)
        for length in range(len(prefix) + 1, max_length + 1):
            logits.index_fill_(1, suppressed, -math.inf)
            if length == 1:
                logits[:, model.end_id] = -math.inf
            scores, rows, next_tokens = _select_candidates(logits.log_softmax(1), scores, 2 * beam)
            has_ended = (next_tokens == model.end_id) | (length == max_length)

            # Only the first K candidates may end a hypothesis. The others refill the beam.
            top_scores, ranks = scores.where(has_ended, -math.inf)[:, :beam].max(1, keepdim=True)
            top_scores = top_scores[:, 0] / length**self._decoding.length_penalty
            top_tokens = torch.cat([tokens[rows.gather(1, ranks)[:, 0]], next_tokens.gather(1, ranks)], 1)
            top_tokens = functional.pad(top_tokens, (0, max_length - length), value=model.end_id)
            is_better = top_scores > best_scores[active]
            best_tokens[active] = top_tokens.where(is_better[:, None], best_tokens[active])
            best_scores[active] = top_scores.where(is_better, best_scores[active])
            ended_counts[active] += has_ended[:, :beam].sum(1)

            unfinished = (ended_counts[active] < beam).nonzero()
            if not len(unfinished) or length == max_length:
                break
            retained = unfinished, has_ended.byte().argsort(dim=1, stable=True)[unfinished[:, 0], :beam]
            scores, rows = scores.masked_fill(has_ended, -math.inf)[retained], rows[retained].flatten()
            active, tokens = (
                active[unfinished[:, 0]],
                torch.cat([tokens[rows], next_tokens[retained].view(-1, 1)], 1),
            )
            state.select_rows(rows)
            logits = state.decode(tokens[:, -1:])[:, 0]
        return [
            [index for index in row if index != model.end_id]
            for row in best_tokens[:, len(prefix) + 1 :].tolist()
        ]

    def _encode_sentences(self, sentences: list[Tokens]) -> DecoderState:
        return self._model.encode(
            *self._pad_sentences([_look_up_ids(self._model.source_ids, tokens) for tokens in sentences])
        )

    def _pad_sentences(self, sentences: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Return the ids [B, maximum length], and a mask that is false for padding."""
        lengths = np.array(list(map(len, sentences)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(sentences)
        return torch.from_numpy(ids).to(self._model.device), torch.from_numpy(mask).to(self._model.device)

    def _estimate_row_bytes(self, token_count: int, logit_count: int) -> int:
        """Return the size of two float32 copies of the keys, values and logits of one row."""
        return 16 * self._model.state_size * token_count + 8 * len(self._tokens) * logit_count


@contextmanager
def guard_gpu_inference() -> Iterator[None]:
    """Disable autograd, and convert GPU failures to errors with an exit code."""
    try:
        with torch.no_grad(), translate_gpu_errors():
            yield
    except RuntimeError as error:
        if "out of memory" not in str(error):  # creating a CUDA context does not raise OutOfMemoryError
            raise
        raise InputError(
            "the GPU ran out of memory while decoding; free GPU memory, or decode on the CPU"
        ) from None


def _select_candidates(
    log_probabilities: Tensor, scores: Tensor, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Extend `scores` [B, K] by `log_probabilities` [R, V]. Return the best `count` scores, rows and tokens."""
    width = min(count, log_probabilities.shape[1])
    row_scores, row_tokens = log_probabilities.topk(width)
    candidates = (row_scores + scores.view(-1, 1)).view(len(scores), -1)
    best_scores, indices = candidates.topk(min(count, candidates.shape[1]))
    first_rows = torch.arange(0, scores.numel(), scores.shape[1], device=scores.device)[:, None]
    return best_scores, first_rows + indices // width, row_tokens.view(len(scores), -1).gather(1, indices)


def _look_up_ids(ids: Mapping[str, int], tokens: Sequence[str]) -> list[int]:
    return [ids.get(token, ids[UNKNOWN_TOKEN]) for token in tokens]
