"""The baseline that uses only `transformers`: `translate MODEL FILE BEAM`, or `probe MODEL FILE`."""

import json
import sys
from pathlib import Path

import torch
import transformers

BATCH_SIZE = 32


def translate(model_name: str, path: Path, beam_size: str) -> None:
    """Print the translations of the lines of `path` by `model_name`, in float32 and in length-sorted batches."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(model_name)
    prefix = model.config.task_specific_params["translation_en_to_fr"]["prefix"]
    lines = path.read_text(encoding="utf-8").splitlines()
    sorted_lines, translations = sorted(set(lines), key=len), {}
    for start in range(0, len(sorted_lines), BATCH_SIZE):
        batch = sorted_lines[start : start + BATCH_SIZE]
        inputs = tokenizer([prefix + line for line in batch], padding=True, return_tensors="pt")
        output_ids = model.generate(
            **inputs, num_beams=int(beam_size), max_new_tokens=2 * inputs.input_ids.shape[1] + 16
        )
        translations |= zip(batch, tokenizer.batch_decode(output_ids, skip_special_tokens=True), strict=True)
    print("\n".join(translations[line] for line in lines))


def probe(model_name: str, path: Path) -> None:
    """Run the batched fill-mask pipeline of `model_name` on each distinct prompt in the JSON file `path`."""
    fill_mask = transformers.pipeline("fill-mask", model_name, batch_size=BATCH_SIZE, top_k=3)
    texts = {prompt["text"] for prompts in json.loads(path.read_bytes()).values() for prompt in prompts}
    fill_mask(sorted(texts, key=len))


with torch.inference_mode():
    {"translate": translate, "probe": probe}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
