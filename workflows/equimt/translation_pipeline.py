"""A translation model with its variant's post-processing: rescoring, repair and default-gender selection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, tee
from typing import Literal, get_args

from equimt.inputs.lines import iterate_lines
from equimt_core.errors import InputError
from equimt_core.settings import format_suggestion
from equimt_gender.lexicon import Gender
from equimt_nmt.decoding.base import BaseTranslator, iterate_windows
lazy from equimt_debias.repair.segments import repair_line
lazy from equimt_gender.english.neutral import neutralize
lazy from equimt_gender.spanish.reinflection import apply_default_gender
lazy from equimt_nmt.decoding.rescoring import rescore_batch

GenderChoice = Literal["auto", "f", "m", "both", "neutral"]


@dataclass(frozen=True)
class TranslationPipeline:
    """A text-to-text translator that produces one output line per input line."""

    model: BaseTranslator
    rescorer: BaseTranslator | None = None
    applies_repair: bool = False
    gender: GenderChoice = "auto"
    apply_suggestions: bool = False

    def __post_init__(self) -> None:
        if self.gender not in (valid_genders := get_args(GenderChoice)):
            raise InputError(
                f"unknown gender {self.gender!r}{format_suggestion(str(self.gender), list(valid_genders))}"
            )
        if self.gender == "neutral" and self.languages[1] != "en":
            raise InputError(
                f"--gender neutral requires English output, but the model's target language is {self.languages[1]}"
            )
        if self.gender in ("f", "m", "both") and not (self.model.tags or self._can_reinflect):
            raise InputError(
                f"--gender {self.gender} requires a model trained with tags, or an English-to-Spanish model"
            )

    @property
    def languages(self) -> tuple[str, str]:
        """The source and target language codes."""
        return self.model.languages

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return one translation for each of `lines`."""
        return list(self.translate_stream(lines))

    def translate_stream(self, lines: Iterable[str]) -> Iterator[str]:
        """Yield the translations of `lines` in order, holding only one window of lines in memory."""
        return chain.from_iterable(self.translate_batches(iterate_windows(iterate_lines(lines, "lines"))))

    def translate_batches(self, batches: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """Yield the translations of each of `batches`, consecutive parts of one text, as soon as it is available."""
        if self.gender == "both":
            for versions in self._translate_both_genders(batches):
                yield list(map("\t".join, zip(*versions, strict=True)))
        elif self.gender == "neutral":
            yield from (
                list(map(neutralize, lines)) for lines in self._translate_and_postprocess(batches, None)
            )
        else:
            yield from self._translate_and_postprocess(
                batches, None if self.gender == "auto" else self.gender
            )

    @property
    def _can_reinflect(self) -> bool:
        return self.languages == ("en", "es")

    def _translate_both_genders(
        self, batches: Iterable[Sequence[str]]
    ) -> Iterator[tuple[list[str], list[str]]]:
        first_batches, second_batches = tee(batches)
        if self.model.tags:
            yield from zip(
                self._translate_and_postprocess(first_batches, "f"),
                self._translate_and_postprocess(second_batches, "m"),
                strict=True,
            )
            return
        # Without tags the model's input is the same for both genders, so translate once.
        for sources, translations in zip(
            first_batches, self._translate_and_postprocess(second_batches, None), strict=True
        ):
            yield (
                _apply_default_gender_to_batch(sources, translations, "f"),
                _apply_default_gender_to_batch(sources, translations, "m"),
            )

    def _translate_and_postprocess(
        self, batches: Iterable[Sequence[str]], gender: Gender | None
    ) -> Iterator[list[str]]:
        source_batches, batches_to_tag = tee(batches)
        for sources, tagged_sources in zip(
            source_batches, self.model.tag_batches(batches_to_tag, gender), strict=True
        ):
            translations = self.model.translate_tagged(tagged_sources)
            if self.rescorer:
                translations = rescore_batch(self.rescorer, sources, translations)
            if self.applies_repair:
                translations = [
                    repair_line(*pair, self.apply_suggestions)
                    for pair in zip(sources, translations, strict=True)
                ]
            yield (
                _apply_default_gender_to_batch(sources, translations, gender)
                if gender and self._can_reinflect
                else translations
            )


def _apply_default_gender_to_batch(
    sources: Sequence[str], translations: list[str], gender: Gender
) -> list[str]:
    return [
        apply_default_gender(source, translation, gender)
        for source, translation in zip(sources, translations, strict=True)
    ]
