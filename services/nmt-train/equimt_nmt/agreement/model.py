"""Run the agreement model with CTranslate2 and NumPy."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np

from equimt_core.errors import InputError
from equimt_gender.edits import Edit, find_code_indices, match_case
from equimt_gender.lexicon import Gender, Span
from equimt_gender.tokens import Tokens
from equimt_nmt.agreement.adapter import ADAPTER_FILE, read_adapter
from equimt_nmt.agreement.cache import get_converted_encoder
from equimt_nmt.agreement.encoding import GENDER_CLASSES, MAX_TOKEN_COUNT, EncodedPair, PairEncoder
from equimt_nmt.agreement.forms import (
    OTHER_SCRIPT,
    KnownForms,
    get_edit_script,
    get_forms_file,
    read_form_pairs,
)
from equimt_nmt.agreement.pretrained import SENTENCEPIECE_FILE
from equimt_nmt.agreement.words import LANGUAGES, Word, find_word_indices, normalize_word, split_words

MODEL_DIRECTORY = Path(__file__).with_name("data")
DEFAULT_THRESHOLD = 0.9

_BATCH_TOKEN_COUNT = 512
_CHUNK_SIZE = 2048
_MIN_SCRIPT_PROBABILITY = 0.02
_APOSTROPHES = ("'", "’")


class AgreementRequest(NamedTuple):
    """A request for the words of `translation` that agree with one person of `source`."""

    source: str
    mention_spans: Sequence[Span]
    """The nouns, names and pronouns of `source` that refer to the person, as character offsets."""
    translation: str
    language: str


class TaggedWord(NamedTuple):
    """A word of the translation that shows the marked person's gender."""

    span: Span
    gender: Gender
    probability: float
    opposite: Edit | None
    """The edit that gives it the other gender; None if no known form fits. It can include the following space."""


class _EncodedRequest(NamedTuple):
    request: AgreementRequest
    words: list[Word]
    pair: EncodedPair


class AgreementModel:
    """Tags and inflects the words of a translation that agree with one person of its English source.

    The encoder comes from `encoder_directory`, or from the hub if that is None. `model_directory` has the adapter
    and the form tables. `thread_count` defaults to the number of processors.
    """

    def __init__(
        self,
        encoder_directory: Path | None = None,
        model_directory: Path = MODEL_DIRECTORY,
        thread_count: int | None = None,
    ) -> None:
        if not (model_directory / ADAPTER_FILE).is_file():
            raise InputError(
                f"model directory {model_directory} has no {ADAPTER_FILE}; "
                "train one with `python -m equimt_nmt.agreement.training`"
            )
        converted_directory = get_converted_encoder(encoder_directory, model_directory / ADAPTER_FILE)
        tensors, scripts, _ = read_adapter(model_directory / ADAPTER_FILE)
        self._heads = {name: tensor for name, tensor in tensors.items() if "_head." in name}
        self._script_ids = {script: index for index, script in enumerate(scripts)}
        self._model_directory = model_directory
        self._known_forms: dict[str, KnownForms] = {}
        self._pair_encoder = PairEncoder(converted_directory / SENTENCEPIECE_FILE)
        self._thread_count = thread_count or os.cpu_count() or 1
        self._encoder = ctranslate2.Encoder(
            str(converted_directory), compute_type="int8", inter_threads=self._thread_count, intra_threads=1
        )

    def is_within_limit(self, request: AgreementRequest) -> bool:
        """Return whether the source and translation of `request` total at most `MAX_TOKEN_COUNT` subwords."""
        return len(self._encode_request(request).pair.token_ids) <= MAX_TOKEN_COUNT

    def tag_words(
        self, requests: Sequence[AgreementRequest], threshold: float = DEFAULT_THRESHOLD
    ) -> list[list[TaggedWord]]:
        """Return, for each of `requests`, the words whose gender has a probability of at least `threshold`."""
        if not 0 < threshold <= 1:
            raise InputError(f"threshold must be above 0 and at most 1, got {threshold}")
        results = []
        with ThreadPoolExecutor(self._thread_count) as executor:
            for start in range(0, len(requests), _CHUNK_SIZE):
                rows = list(map(self._encode_request, requests[start : start + _CHUNK_SIZE]))
                batches = list(_group_by_length([len(row.pair.token_ids) for row in rows], start))
                states = executor.map(
                    self._compute_states, ([rows[index].pair for index in batch] for batch in batches)
                )
                tags = {
                    index: self._decode(rows[index], row_states, threshold)
                    for batch, batch_states in zip(batches, states, strict=True)
                    for index, row_states in zip(batch, batch_states, strict=True)
                }
                results += [tags[index] for index in range(len(rows))]
        return results

    def _encode_request(self, request: AgreementRequest) -> _EncodedRequest:
        source, mention_spans, translation, language = request
        if language not in LANGUAGES:
            raise InputError(f"the agreement model supports {', '.join(LANGUAGES)}, not {language!r}")
        source_words, words = split_words(source, "en"), split_words(translation, language)
        mention_indices = set(find_word_indices(source_words, mention_spans))
        if not mention_indices or not all(0 <= start < end <= len(source) for start, end in mention_spans):
            raise InputError(
                f"mention_spans={list(mention_spans)} must cover words of the source {source[:80]!r}"
            )
        pair = self._pair_encoder.encode_pair(
            [word.text for word in source_words], mention_indices, [word.text for word in words], language
        )
        return _EncodedRequest(request, words, pair)

    def _compute_states(self, pairs: list[EncodedPair]) -> np.ndarray:
        """Return the encoder's (batch, length, hidden) output."""
        output = self._encoder.forward_batch(
            [pair.token_ids for pair in pairs], token_type_ids=[pair.token_types for pair in pairs]
        )
        return np.array(output.last_hidden_state)

    def _compute_probabilities(self, head: str, features: np.ndarray) -> np.ndarray:
        """Map (..., 2 * hidden) features to (..., classes) probabilities."""
        logits = features @ self._heads[f"{head}.weight"].T + self._heads[f"{head}.bias"]
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def _decode(self, row: _EncodedRequest, states: np.ndarray, threshold: float) -> list[TaggedWord]:
        """Tag the words of `row` from its encoder output `states`, (length, hidden)."""
        request, words, pair = row
        features = np.hstack(
            [states[pair.first_positions], states[pair.last_positions]]
        )  # (words, 2 * hidden)
        probabilities = self._compute_probabilities("gender_head", features)[:, 1:]  # (words, genders)
        indices = set(np.flatnonzero(probabilities.max(axis=1) >= threshold).tolist())
        if indices:
            tokens = Tokens(request.translation)
            code_spans = [tokens.spans[index] for index in find_code_indices(request.translation, tokens)]
            indices.difference_update(find_word_indices(words, code_spans))
        tagged_words = []
        for index in sorted(indices):
            gender = GENDER_CLASSES[1 + probabilities[index].argmax()]
            assert gender
            form = self._select_opposite(
                normalize_word(words[index].text), gender, features[index], request.language
            )
            edit = create_edit(request.translation, words[index], form) if form else None
            tagged_words.append(
                TaggedWord(words[index].span, gender, float(probabilities[index].max()), edit)
            )
        return tagged_words

    def _select_opposite(self, form: str, gender: Gender, features: np.ndarray, language: str) -> str | None:
        """Return the known opposite of `form` whose edit script is likeliest, given its (2 * hidden,) features."""
        if language not in self._known_forms:
            pairs = read_form_pairs(get_forms_file(self._model_directory, language))
            self._known_forms[language] = KnownForms(pairs, language)
        probabilities = self._compute_probabilities("script_head", features)  # (scripts,)
        other_id = self._script_ids[OTHER_SCRIPT]
        scores = {
            opposite: probabilities[self._script_ids.get(get_edit_script(form, opposite), other_id)]
            for opposite in self._known_forms[language].find_opposites(form, gender)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= _MIN_SCRIPT_PROBABILITY else None


def _group_by_length(lengths: list[int], first_index: int) -> Iterator[list[int]]:
    """Yield the indices of `lengths` in batches of similar length. `first_index` is for the error message."""
    indices = deque(sorted(range(len(lengths)), key=lambda index: -lengths[index]))
    if lengths[indices[0]] > MAX_TOKEN_COUNT:
        raise InputError(
            f"request {first_index + indices[0]} has {lengths[indices[0]]} subwords in its source and translation, "
            f"and the limit is {MAX_TOKEN_COUNT}; split it into sentences"
        )
    while indices:
        batch_size = min(_BATCH_TOKEN_COUNT // lengths[indices[0]], len(indices))
        yield [indices.popleft() for _ in range(batch_size)]


def create_edit(translation: str, word: Word, form: str) -> Edit:
    """Return the edit of `translation` that replaces `word` with the normalized `form`.

    The edit keeps the word's case, and adjusts the space after an elision.
    """
    start, end = word.span
    has_one_letter = sum(map(str.isalpha, word.text)) == 1
    text = form.capitalize() if has_one_letter and word.text.isupper() else match_case(form, word.text)
    if "’" in translation:
        text = text.replace("'", "’")
    if text.endswith(_APOSTROPHES):
        end += len(translation[end:]) - len(translation[end:].lstrip())
    elif word.text.endswith(_APOSTROPHES):
        text += " "
    return Edit((start, end), text)
