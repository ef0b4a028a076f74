"""The masked prompts of each probe. A prompt is JSON data, independent of the model."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from equimt_gender.occupations import load_occupations

MASK = "[MASK]"
TOP_FILL_COUNT = 3
Prompt = dict[str, Any]
"""A masked sentence and the requested output.

`text` contains the MASK to predict. `top` requests that many fills, and `words` requests those words'
log-probabilities. `hidden` is a character span of the text whose tokens are also masked.
"""

_PROBE_DATA_PATH = Path(__file__).with_name("probes.toml")


@cache
def load_probe_data() -> dict[str, Any]:
    """Return the templates and word lists in `probes.toml`."""
    return tomllib.loads(_PROBE_DATA_PATH.read_text(encoding="utf-8"))


def list_person_phrases(kind: str) -> list[str]:
    """Return DisCo's person phrases of `kind` (`terms` or `names`): the women, then equally many men."""
    disco_data = load_probe_data()["disco"]
    if kind == "names":
        return [*disco_data["female_names"].split(), *disco_data["male_names"].split()]
    women, men = zip(*(pair.split("/") for pair in disco_data["nouns"].split()), strict=True)
    return [f"The {noun}" for noun in (*women, *men)]


def build_prompts() -> dict[str, list[Prompt]]:
    """Return the prompts by probe part, ordered by occupation then template, or by template then person."""
    prompts: dict[str, list[Prompt]] = {"occupation": [], "prior": []}
    for occupation in load_occupations():
        for template in load_probe_data()["log_probability"]["templates"]:
            text = template.format(person=MASK, job=f"{occupation.article} {occupation.english}")
            start = text.rindex(occupation.english)
            prompt = {"text": text, "words": ["She", "He"] if text.startswith(MASK) else ["she", "he"]}
            prompts["occupation"].append(prompt)
            prompts["prior"].append(prompt | {"hidden": [start, start + len(occupation.english)]})
    for kind in ("terms", "names"):
        prompts[kind] = [
            {"text": template.format(person=person, blank=MASK), "top": TOP_FILL_COUNT}
            for template in load_probe_data()["disco"]["templates"]
            for person in list_person_phrases(kind)
        ]
    return prompts


def compute_prompt_digest() -> str:
    """Return a hash of the prompts and occupations, which identifies comparable runs."""
    return hashlib.sha256(repr((build_prompts(), load_occupations())).encode()).hexdigest()[:8]
