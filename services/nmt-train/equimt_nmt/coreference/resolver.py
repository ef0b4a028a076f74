"""The optional coreference resolver: rules first, then a masked language model for unresolved pronouns."""

__lazy_modules__ = ["equimt_nmt.coreference.mask_scoring"]

from collections.abc import Callable, Sequence
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.progress import Progress, ignore_progress
from equimt_gender.english.ambiguous_pronouns import AmbiguousPronoun, AntecedentSelector
from equimt_gender.english.resolver import Person, find_antecedents, find_people
from equimt_gender.lexicon import Span
from equimt_nmt.coreference.cloze import MAX_CANDIDATES, Cloze, build_cloze
from equimt_nmt.coreference.mask_scoring import ClozeScorer
from equimt_nmt.hub.files import resolve_model_directory

DEFAULT_MODEL = "hf:FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59"
DEFAULT_THRESHOLD = 0.9
"""The minimum probability for accepting a prediction. `python -m benchmarks.resolver` compares thresholds."""


class ModelResolver:
    """Resolves ambiguous pronouns with the masked language model `name`, at a probability of at least `threshold`."""

    def __init__(
        self,
        name: str | Path = DEFAULT_MODEL,
        threads: int | None = None,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        if not 0.5 <= threshold <= 1:
            raise InputError(f"threshold must be a probability from 0.5 to 1, got {threshold}")
        self.directory = resolve_model_directory(name)
        self.threshold = threshold
        self._name, self._threads = name, threads
        self._score_clozes: Callable[[Sequence[Cloze], Progress], list[list[float] | None]] | None = None

    def find_people(
        self, sentences: Sequence[str], progress: Progress = ignore_progress
    ) -> list[list[Person]]:
        """Return the people in each of `sentences`, with their resolved genders.

        `progress` counts the scored prompts.
        """
        return list(map(find_people, sentences, self.create_antecedent_selectors(sentences, progress)))

    def find_antecedents(
        self, sentences: Sequence[str], pronouns: Sequence[Span], progress: Progress = ignore_progress
    ) -> list[list[Span]]:
        """Return the antecedent spans of each of `pronouns` in the corresponding item of `sentences`.

        `progress` counts the scored prompts.
        """
        return list(
            map(
                find_antecedents,
                sentences,
                pronouns,
                self.create_antecedent_selectors(sentences, progress),
            )
        )

    def create_antecedent_selectors(
        self, sentences: Sequence[str], progress: Progress = ignore_progress
    ) -> list[AntecedentSelector]:
        """Return, for each of `sentences`, the callback that selects an antecedent for its ambiguous pronouns.

        `progress` counts the scored prompts.
        """
        return [
            {
                pronoun: probabilities.index(max(probabilities))
                for pronoun, probabilities in pronouns.items()
                if max(probabilities) >= self.threshold
            }.get
            for pronouns in self.score_antecedents(sentences, progress)
        ]

    def score_antecedents(
        self, sentences: Sequence[str], progress: Progress = ignore_progress
    ) -> list[dict[AmbiguousPronoun, list[float]]]:
        """Return the probability of each candidate antecedent, for each ambiguous pronoun in `sentences`.

        `progress` counts the scored prompts.
        """
        sentence_clozes = [
            {pronoun: build_cloze(line, pronoun) for pronoun in _find_ambiguous_pronouns(line)}
            for line in sentences
        ]
        clozes = list(dict.fromkeys(cloze for pronouns in sentence_clozes for cloze in pronouns.values()))
        # Load the model on demand: that takes seconds, and many texts have no ambiguous pronoun.
        if clozes and self._score_clozes is None:
            self._score_clozes = ClozeScorer(self._name, self._threads).score_clozes
        probabilities_by_cloze = (
            dict(zip(clozes, self._score_clozes(clozes, progress), strict=True)) if self._score_clozes else {}
        )
        return [
            {
                pronoun: probabilities
                for pronoun, cloze in pronouns.items()
                if (probabilities := probabilities_by_cloze[cloze])
            }
            for pronouns in sentence_clozes
        ]


def _find_ambiguous_pronouns(sentence: str) -> list[AmbiguousPronoun]:
    pronouns: list[AmbiguousPronoun] = []
    find_people(sentence, pronouns.append)
    return [pronoun for pronoun in pronouns if len(pronoun.candidate_spans) <= MAX_CANDIDATES]
