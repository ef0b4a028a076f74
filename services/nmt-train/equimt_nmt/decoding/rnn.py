"""Beam search for OpenNMT-py's RNN: a bidirectional LSTM, and an input-feeding decoder (Luong et al. 2015).

Shapes: B sentences, K hypotheses of each, S source tokens, W the width, V the target vocabulary.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from equimt_nmt.decoding.segmentation import Batch, Tokens
from equimt_nmt.serialization import END_ID, PAD_ID, START_ID, UNKNOWN_ID, StoredModel
from equimt_nmt.settings import DecodingSettings


class EncoderOutput(NamedTuple):
    """The encoder states and the additive attention mask of a batch."""

    memory: np.ndarray
    """[B, S, W]"""
    mask: np.ndarray
    """[B, 1, S]: 0 for a token, minus infinity for padding."""


class RnnModel:
    """NumPy inference for the RNN.

    A decoder state is [2 * layers + 1, B, K, W]: each layer's hidden and cell state, then the previous output.
    """

    def __init__(self, model: StoredModel) -> None:
        self._weights, self._layers = model.weights, range(model.architecture.layers)
        self._output_weight = model.weights[
            "target_embedding" if model.architecture.tie_output else "output_weight"
        ]

    def encode(self, sentences: list[list[int]]) -> tuple[EncoderOutput, np.ndarray]:
        """Encode the token ids in `sentences`. Return the encoder output and the initial decoder state, with K = 1."""
        lengths = np.array([len(sentence) for sentence in sentences])
        token_mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(token_mask.shape, PAD_ID)
        ids[token_mask] = np.concatenate(sentences)
        x, final_states = self._weights["source_embedding"][ids], []
        for layer in self._layers:
            forward, forward_state = self._run_lstm(f"encoder.{layer}.forward", x, token_mask)
            backward, backward_state = self._run_lstm(
                f"encoder.{layer}.backward", x[:, ::-1], token_mask[:, ::-1]
            )
            x = np.concatenate([forward, backward[:, ::-1]], axis=-1)
            final_states += list(np.concatenate([forward_state, backward_state], axis=-1))
        mask = np.where(token_mask, 0, -np.inf).astype(np.float32)[:, None]
        return EncoderOutput(x, mask), np.stack([*final_states, np.zeros_like(final_states[0])])[:, :, None]

    def decode_step(
        self, tokens: np.ndarray, state: np.ndarray, source: EncoderOutput
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the next-token log-probabilities [B, K, V] after `tokens` [B, K], and the successor of `state`.

        The decoder attends to the encoded `source`.
        """
        weights, next_state = self._weights, np.empty_like(state)
        x = np.concatenate([weights["target_embedding"][tokens], state[-1]], axis=-1)
        for layer in self._layers:
            layer_slice = slice(2 * layer, 2 * layer + 2)
            x, _ = next_state[layer_slice] = self._apply_lstm_cell(f"decoder.{layer}", x, state[layer_slice])
        scores = _apply_linear(x, weights["attention.query"]) @ source.memory.swapaxes(1, 2) + source.mask
        context = np.exp(_log_softmax(scores)) @ source.memory
        next_state[-1] = np.tanh(
            _apply_linear(np.concatenate([context, x], axis=-1), weights["attention.out"])
        )
        return _log_softmax(
            _apply_linear(next_state[-1], self._output_weight) + weights["output_bias"]
        ), next_state

    def _run_lstm(self, name: str, x: np.ndarray, token_mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return one direction's outputs [B, S, W/2] and final hidden and cell state.

        Padding does not update the state.
        """
        state, outputs = np.zeros((2, len(x), x.shape[-1] // 2), np.float32), []
        for position in range(x.shape[1]):
            state = np.where(
                token_mask[:, position, None], self._apply_lstm_cell(name, x[:, position], state), state
            )
            outputs.append(state[0])
        return np.stack(outputs, axis=1), state

    def _apply_lstm_cell(self, name: str, x: np.ndarray, state: np.ndarray) -> np.ndarray:
        weights = self._weights
        gates = _apply_linear(x, weights[f"{name}.weight_ih"]) + _apply_linear(
            state[0], weights[f"{name}.weight_hh"]
        )
        gates += weights[f"{name}.bias_ih"] + weights[f"{name}.bias_hh"]
        input_gate, forget_gate, candidate, output_gate = np.split(gates, 4, axis=-1)
        cell = _sigmoid(forget_gate) * state[1] + _sigmoid(input_gate) * np.tanh(candidate)
        return np.stack([_sigmoid(output_gate) * np.tanh(cell), cell])


class RnnDecoder:
    """Beam search in float32. Matrix products use NumPy's thread pool, so `thread_count` is unused."""

    def __init__(self, model: StoredModel, decoding: DecodingSettings, thread_count: int) -> None:
        self._rnn, self._decoding = RnnModel(model), decoding
        self._source_ids = {token: index for index, token in enumerate(model.tokenizer.source.vocabulary)}
        self._target_vocabulary = model.tokenizer.target.vocabulary
        sizes = len(model.weights["source_embedding"]), len(model.weights["output_bias"])
        if sizes != (len(model.tokenizer.source.vocabulary), len(self._target_vocabulary)):
            raise ValueError("the vocabularies are not the size of the embedding tables")
        self._run_beam_search([[UNKNOWN_ID]], 1)  # fail early if a weight is missing or has the wrong shape

    def __call__(self, batches: list[Batch]) -> list[Tokens]:
        translations = []
        for sentences, max_length in batches:
            ids = [[self._source_ids.get(token, UNKNOWN_ID) for token in sentence] for sentence in sentences]
            translations += [
                [self._target_vocabulary[token] for token in hypothesis]
                for hypothesis in self._run_beam_search(ids, max_length)
            ]
        return translations

    def score_pairs(self, pairs: list[tuple[Tokens, Tokens]]) -> list[float]:
        """Return the log-probability of each target in `pairs`, given its source."""
        target_ids = {token: index for index, token in enumerate(self._target_vocabulary)}
        scores = []
        for sentence, target in pairs:
            source, state = self._rnn.encode(
                [[self._source_ids.get(token, UNKNOWN_ID) for token in sentence] or [PAD_ID]]
            )
            total = 0.0
            for previous_id, token_id in pairwise(
                [START_ID, *(target_ids.get(token, UNKNOWN_ID) for token in target), END_ID]
            ):
                log_probabilities, state = self._rnn.decode_step(np.array([[previous_id]]), state, source)
                total += float(log_probabilities[0, 0, token_id])
            scores.append(total)
        return scores

    def _run_beam_search(self, sentences: list[list[int]], max_length: int) -> list[list[int]]:
        """Return the best hypothesis for each of `sentences`, up to `max_length` tokens.

        As in CTranslate2, the search for a sentence stops when the number of finished hypotheses reaches the beam
        size.
        """
        beam_size, sentence_count = self._decoding.beam, len(sentences)
        source, state = self._rnn.encode(sentences)
        tokens, scores = np.full((sentence_count, 1, 1), START_ID), np.zeros((sentence_count, 1), np.float32)
        active_indices, finished_counts = np.arange(sentence_count), np.zeros(sentence_count, int)
        best: list[tuple[float, list[int]]] = [(-np.inf, [])] * sentence_count
        for length in range(1, max_length + 1):
            log_probabilities, state = self._rnn.decode_step(tokens[:, :, -1], state, source)
            log_probabilities[
                :, :, [PAD_ID, START_ID, END_ID] if length == 1 else [PAD_ID, START_ID]
            ] = -np.inf
            # Take twice the beam size, so that a full beam remains after finished hypotheses are removed.
            scores, flat_indices = _find_top_k(
                (log_probabilities + scores[:, :, None]).reshape(len(active_indices), -1), 2 * beam_size
            )
            parents, token_ids = np.divmod(flat_indices, log_probabilities.shape[-1])
            is_finished = (token_ids == END_ID) | (length == max_length)
            for row, rank in zip(*np.nonzero(is_finished[:, :beam_size]), strict=True):
                sentence, score = (
                    active_indices[row],
                    scores[row, rank] / length**self._decoding.length_penalty,
                )
                finished_counts[sentence] += 1
                if score > best[sentence][0]:
                    hypothesis = [*tokens[row, parents[row, rank], 1:], token_ids[row, rank]]
                    best[sentence] = score, [int(token_id) for token_id in hypothesis if token_id != END_ID]
            (rows,) = np.nonzero(finished_counts[active_indices] < beam_size)
            if not len(rows):
                break
            retained = rows[:, None], np.argsort(is_finished[rows], axis=1, kind="stable")[:, :beam_size]
            scores, state = (
                np.where(is_finished, -np.inf, scores)[retained],
                state[:, retained[0], parents[retained]],
            )
            tokens = np.concatenate(
                [tokens[retained[0], parents[retained]], token_ids[retained][:, :, None]], axis=-1
            )
            active_indices, source = (
                active_indices[rows],
                EncoderOutput(source.memory[rows], source.mask[rows]),
            )
        return [token_ids for _, token_ids in best]


def _find_top_k(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the `count` largest values of each row in descending order, and their indices. Overwrites `values`."""
    # For a small count, repeated vectorised argmax is faster than a partition.
    rows, top_values, top_indices = np.arange(len(values)), [], []
    for _ in range(count):
        top_indices.append(values.argmax(axis=1))
        top_values.append(values[rows, top_indices[-1]])
        values[rows, top_indices[-1]] = -np.inf
    return np.stack(top_values, axis=1), np.stack(top_indices, axis=1)


def _apply_linear(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return (x.reshape(-1, x.shape[-1]) @ weight.T).reshape(*x.shape[:-1], -1)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.tanh(0.5 * x) + 0.5


def _log_softmax(x: np.ndarray) -> np.ndarray:
    x = x - x.max(axis=-1, keepdims=True)
    return x - np.log(np.exp(x).sum(axis=-1, keepdims=True))
