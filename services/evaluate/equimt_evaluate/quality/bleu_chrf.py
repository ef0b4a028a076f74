"""BLEU and chrF with vectorised n-gram matching. The scores equal sacreBLEU's."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

BLEU_ORDER = 4
CHRF_ORDER = 6
CHRF_BETA = 2


def compute_bleu_statistics(hypotheses: Sequence[list[str]], references: Sequence[list[str]]) -> np.ndarray:
    """Return BLEU counts [sentences, 9] for tokenised `hypotheses` and `references`.

    The columns are the reference length, the matched n-grams by order, and the hypothesis n-grams by order.
    """
    sentences = [*hypotheses, *references]
    tokens = list(chain.from_iterable(sentences))
    token_ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    symbols = np.fromiter(map(token_ids.__getitem__, tokens), np.int64, len(tokens))
    match_counts, hypothesis_counts, reference_counts = _count_ngrams(
        symbols, list(map(len, sentences)), BLEU_ORDER
    )
    return np.hstack([reference_counts[:, :1], match_counts, hypothesis_counts])


def compute_bleu_score(totals: np.ndarray) -> np.ndarray:
    """Return corpus BLEU in percent, from `totals` [..., 9]."""
    reference_length, match_counts, hypothesis_counts = (
        totals[..., 0],
        totals[..., 1 : 1 + BLEU_ORDER],
        totals[..., 1 + BLEU_ORDER :],
    )
    # NIST smoothing: the k-th order with no matches gets a match count of 1 / 2^k.
    smoothed_counts = np.where(match_counts > 0, match_counts, 0.5 ** np.cumsum(match_counts == 0, axis=-1))
    log_precision = np.log(smoothed_counts / np.maximum(hypothesis_counts, 1)).mean(axis=-1)
    log_brevity = np.minimum(0, 1 - reference_length / np.maximum(hypothesis_counts[..., 0], 1))
    return (
        100
        * np.exp(log_precision + log_brevity)
        * (match_counts[..., 0] > 0)
        * (hypothesis_counts[..., -1] > 0)
    )


def compute_chrf_statistics(hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """Return chrF counts [sentences, 18] for `hypotheses` and `references`, ignoring whitespace.

    The columns are the matched, hypothesis and reference character n-grams, each by order.
    """
    sentences = ["".join(sentence.split()) for sentence in chain(hypotheses, references)]
    symbols = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    match_counts, hypothesis_counts, reference_counts = _count_ngrams(
        symbols, list(map(len, sentences)), CHRF_ORDER
    )
    return np.hstack([match_counts, hypothesis_counts * (reference_counts > 0), reference_counts])


def compute_chrf_score(totals: np.ndarray) -> np.ndarray:
    """Return corpus chrF in percent, from `totals` [..., 18]."""
    match_counts, hypothesis_counts, reference_counts = np.split(totals, 3, axis=-1)
    effective_order = np.maximum(np.count_nonzero(hypothesis_counts, axis=-1), 1)
    precision = (match_counts / np.maximum(hypothesis_counts, 1)).sum(axis=-1) / effective_order
    recall = (match_counts / np.maximum(reference_counts, 1)).sum(axis=-1) / effective_order
    beta_squared = CHRF_BETA**2
    return (
        100 * (1 + beta_squared) * precision * recall / np.maximum(beta_squared * precision + recall, 1e-300)
    )


def _count_ngrams(symbols: np.ndarray, lengths: list[int], max_order: int) -> tuple[np.ndarray, ...]:
    """Return clipped matches, hypothesis n-gram counts and reference n-gram counts, each [pairs, max_order].

    `symbols` concatenates all hypotheses and then all references. `lengths` has the length of each.
    """
    pair_count = len(lengths) // 2
    sentence_indices = np.repeat(np.arange(2 * pair_count), lengths)
    sentence_ends, pair_indices, in_reference = (
        np.cumsum(lengths)[sentence_indices],
        sentence_indices % pair_count,
        sentence_indices >= pair_count,
    )
    alphabet_size = symbols.max(initial=0) + 1
    match_counts = np.zeros((pair_count, max_order))
    # `ngram_ids` identifies each distinct (pair, n-gram). Only n-grams that match are extended to the next order.
    starts, ngram_ids = np.arange(len(symbols)), pair_indices
    for order in range(max_order):
        unique_keys, ngram_ids = np.unique(
            ngram_ids * alphabet_size + symbols[starts + order], return_inverse=True
        )
        counts_by_side = np.bincount(2 * ngram_ids + in_reference[starts], minlength=2 * len(unique_keys))
        clipped_counts = np.minimum(counts_by_side[::2], counts_by_side[1::2])
        pair_by_ngram = np.empty_like(unique_keys)
        pair_by_ngram[ngram_ids] = pair_indices[starts]
        match_counts[:, order] = np.bincount(pair_by_ngram, clipped_counts, minlength=pair_count)
        is_extendable = (clipped_counts[ngram_ids] > 0) & (starts + order + 1 < sentence_ends[starts])
        starts, ngram_ids = starts[is_extendable], ngram_ids[is_extendable]
    ngram_counts = np.maximum(np.array(lengths)[:, None] - np.arange(max_order), 0)
    return match_counts, ngram_counts[:pair_count], ngram_counts[pair_count:]
