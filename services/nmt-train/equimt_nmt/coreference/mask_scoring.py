"""Score the candidate labels of cloze prompts with a masked language model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from equimt_core.errors import InputError
from equimt_core.progress import Progress, ignore_progress
from equimt_nmt.coreference.cloze import MAX_CANDIDATES, Cloze
from equimt_nmt.hub.loading import load_pretrained_model

_CANDIDATE_LABELS = ("Taylor", "Morgan", "Casey", "Jordan", "Robin", "Lee", "Kelly", "Alex", "Sam", "Kim")
_BATCH_TOKENS = 1024
_MAX_PROMPT_TOKENS = 256


class ClozeScorer:
    """The masked language model `name`, with its output layer reduced to the candidate labels."""

    def __init__(self, name: str | Path, thread_count: int | None) -> None:
        model, self.tokenizer, _ = load_pretrained_model(name, "AutoModelForMaskedLM")
        if thread_count:
            torch.set_num_threads(thread_count)
        ids_by_label = {
            label: self.tokenizer.encode(f" {label}", add_special_tokens=False) for label in _CANDIDATE_LABELS
        }
        single_token_labels = [
            label
            for label, ids in ids_by_label.items()
            if len(ids) == 1 and self.tokenizer.unk_token_id not in ids
        ]
        self.labels = single_token_labels[:MAX_CANDIDATES]
        if len(self.labels) < MAX_CANDIDATES:
            raise InputError(
                f"{name} is not an English model: its vocabulary has no names such as {_CANDIDATE_LABELS[0]}"
            )
        # Only the labels' rows of the output layer are ever read.
        ids = [ids_by_label[label][0] for label in self.labels]
        full_output_layer = model.get_output_embeddings()
        output_layer = torch.nn.Linear(full_output_layer.in_features, len(ids))
        output_layer.weight.data, output_layer.bias.data = (
            full_output_layer.weight.data[ids],
            full_output_layer.bias.data[ids],
        )
        model.set_output_embeddings(output_layer)
        self.model = model.bfloat16() if torch.cpu.get_capabilities().get("avx512_bf16") else model

    def score_clozes(
        self, clozes: Sequence[Cloze], progress: Progress = ignore_progress
    ) -> list[list[float] | None]:
        """Return the probability of each candidate in each of `clozes`, or None if its prompt is too long.

        Logits are averaged over all rotations of the labels, which cancels the model's prior for each label.
        `progress` is called after each batch.
        """
        rotations = [
            (index, rotation)
            for index, cloze in enumerate(clozes)
            for rotation in range(cloze.candidate_count)
        ]
        if not rotations:
            return []
        prompts = [self._render_prompt(clozes[index], rotation) for index, rotation in rotations]
        token_ids = self.tokenizer([text for text, _ in prompts]).input_ids
        too_long_indices = {
            index
            for (index, _), ids in zip(rotations, token_ids, strict=True)
            if len(ids) > _MAX_PROMPT_TOKENS
        }
        prompt_indices = [
            prompt_index for prompt_index, (index, _) in enumerate(rotations) if index not in too_long_indices
        ]
        logit_sums = [torch.zeros(cloze.candidate_count) for cloze in clozes]
        completed_count = 0
        for batch in _create_batches(prompt_indices, token_ids):
            for prompt_index, logits in zip(
                batch, self._predict_labels([token_ids[prompt_index] for prompt_index in batch]), strict=True
            ):
                index, rotation = rotations[prompt_index]
                logit_sums[index] += logits[prompts[prompt_index][1], : clozes[index].candidate_count].roll(
                    -rotation
                )
            progress(completed_count := completed_count + len(batch), len(prompt_indices), "pronouns")
        return [
            None if index in too_long_indices else (logit_sum / len(logit_sum)).softmax(0).tolist()
            for index, logit_sum in enumerate(logit_sums)
        ]

    def _render_prompt(self, cloze: Cloze, rotation: int) -> tuple[str, int]:
        labels = self.labels[: cloze.candidate_count]
        return cloze.render_prompt(labels[rotation:] + labels[:rotation], self.tokenizer.mask_token)

    @torch.inference_mode()
    def _predict_labels(self, token_ids: list[list[int]]) -> list[torch.Tensor]:
        """Return the logits [masks, labels] for each prompt in `token_ids`."""
        batch = self.tokenizer.pad({"input_ids": token_ids}, return_tensors="pt")
        masks = batch["input_ids"] == self.tokenizer.mask_token_id
        return list(self.model(**batch).logits[masks].float().split(masks.sum(dim=1).tolist()))


def _create_batches(prompt_indices: list[int], token_ids: list[list[int]]) -> Iterator[list[int]]:
    """Yield `prompt_indices` in batches of similar length, longest first."""
    order = sorted(prompt_indices, key=lambda prompt_index: -len(token_ids[prompt_index]))
    start = 0
    while start < len(order):
        batch_size = _BATCH_TOKENS // len(token_ids[order[start]])
        yield order[start : start + batch_size]
        start += batch_size
