"""Load the evaluation data for word vectors: the built-in word sets, and the available public data sets."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_gender.wordlists.custom import parse_json, read_entries, read_words
from equimt_gender.wordlists.packaged import WordList, WordPairs

WEAT_SETS = ("first_target", "second_target", "first_attribute", "second_attribute")
RatedPairs = list[tuple[str, str, float]]


@dataclass(frozen=True)
class EvaluationDatasets:
    """The word sets and rated pairs on which vectors are evaluated."""

    anchors: WordList
    """Words whose indirect bias with the neutral words is measured."""
    weat: dict[str, tuple[WordList, ...]]
    """The four WEAT_SETS of each test, by test name."""
    sembias: list[WordPairs]
    """Each item is a definitional pair, two unrelated pairs and a stereotyped pair, male first."""
    similarity: dict[str, RatedPairs]
    dataset_names: frozenset[str]
    """The names of the data sets that were provided as files."""


def load_evaluation_datasets(
    lang: str,
    dataset_files: Mapping[str, str | os.PathLike[str]],
    anchors: WordList = (),
    weat_encoding: str | None = None,
) -> EvaluationDatasets:
    """Return the built-in data sets for `lang`, extended by `dataset_files`.

    The recognized keys are `weat` (read in `weat_encoding`), `sembias` and `similarity/NAME`; others are ignored.
    `anchors` replaces the built-in anchor words.
    """
    built_in = tomllib.loads((files(__package__) / "probes.toml").read_text(encoding="utf-8")).get(lang, {})
    weat = {
        test: tuple(tuple(built_in["sets"][name].split()) for name in names.split())
        for test, names in built_in.get("weat", {}).items()
    }
    paths = {name: Path(path) for name, path in sorted(dataset_files.items())}
    return EvaluationDatasets(
        anchors or tuple(built_in.get("anchors", "").split()),
        weat | (_read_weat(paths["weat"], weat_encoding) if "weat" in paths else {}),
        _read_sembias(paths["sembias"]) if "sembias" in paths else [],
        {
            name.removeprefix("similarity/"): _read_rated_pairs(path)
            for name, path in paths.items()
            if name.startswith("similarity/")
        },
        frozenset(paths),
    )


def _read_weat(path: Path, encoding: str | None) -> dict[str, tuple[WordList, ...]]:
    tests = parse_json(read_lines(path, encoding), path)
    if isinstance(tests, list):  # the ten tests of Caliskan et al., in order
        tests = {f"weat{number}": test for number, test in enumerate(tests, 1)}
    try:
        return {
            name: tuple(read_words(list(test[part]["words"])) for part in WEAT_SETS)
            for name, test in tests.items()
        }
    except KeyError, TypeError, AttributeError, InputError:
        raise InputError(
            f'{path}: expected tests by name, each with {", ".join(WEAT_SETS)} as {{"words": [...]}}'
        ) from None


def _read_sembias(path: Path) -> list[WordPairs]:
    items = []
    for location, fields in read_entries(path):
        if len(fields) != 4 or any(field.count(":") != 1 for field in fields):
            raise InputError(f"{location}: expected four pairs such as king:queen, separated by tabs")
        items.append(tuple((male, female) for male, _, female in (field.partition(":") for field in fields)))
    return items


def _read_rated_pairs(path: Path) -> RatedPairs:
    pairs = []
    for location, fields in read_entries(path):
        try:
            first, second, rating = fields
            pairs.append((first, second, float(rating)))
        except ValueError:
            raise InputError(f"{location}: expected two words and a rating") from None
    return pairs
