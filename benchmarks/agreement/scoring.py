"""Repair the cases with the model's tags, and compare the result with the references."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from benchmarks.agreement.cases import Case
from equimt_gender.edits import apply_edits
from equimt_nmt.agreement.model import AgreementModel, AgreementRequest, TaggedWord
from equimt_nmt.agreement.words import normalize_word, split_word_texts


class TaggedText(NamedTuple):
    text: str
    wrong_words: list[TaggedWord]
    """The tagged words that do not have their person's required gender."""

    def repair(self, threshold: float) -> str:
        edits = {word.span: word.opposite for word in self.wrong_words if word.probability >= threshold}
        return apply_edits(self.text, filter(None, edits.values()))


class TaggedCase(NamedTuple):
    reference: TaggedText
    swapped_reference: TaggedText | None


def tag_cases(
    model: AgreementModel, cases: Sequence[Case], language: str, threshold: float
) -> list[TaggedCase]:
    requests = [
        AgreementRequest(case.source, spans, text, language)
        for case in cases
        for text in filter(None, (case.reference, case.swapped_reference))
        for spans, _ in case.people
    ]
    results = iter(model.tag_words(requests, threshold))

    def collect_words(case: Case, text: str) -> TaggedText:
        return TaggedText(
            text, [word for _, gender in case.people for word in next(results) if word.gender != gender]
        )

    return [
        TaggedCase(
            collect_words(case, case.reference),
            collect_words(case, case.swapped_reference) if case.swapped_reference else None,
        )
        for case in cases
    ]


def list_changes(old_text: str, new_text: str, language: str) -> Counter[tuple[int, str]]:
    """Return each word that `new_text` replaces or adds, with the index of its position in `old_text`."""
    old, new = (list(map(normalize_word, split_word_texts(text, language))) for text in (old_text, new_text))
    if len(old) == len(new):
        return Counter((index, word) for index, word in enumerate(new) if word != old[index])
    return Counter(
        (max(start, min(start + offset, end - 1)), word)
        for tag, start, end, new_start, new_end in SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes()
        if tag != "equal"
        for offset, word in enumerate(new[new_start:new_end])
    )


def score_cases(cases: Sequence[TaggedCase], language: str, threshold: float) -> dict[str, float | None]:
    """Return percentages. Exact match counts only the cases whose two references differ."""
    counts: Counter[str] = Counter()
    for reference, swapped in cases:
        counts["right_changed"] += reference.repair(threshold) != reference.text
        if swapped and swapped.text != reference.text:
            repaired = swapped.repair(threshold)
            changes = list_changes(swapped.text, repaired, language)
            expected_changes = list_changes(swapped.text, reference.text, language)
            counts.update(swapped=1, exact=int(repaired == reference.text), changed=changes.total())
            counts.update(expected=expected_changes.total(), correct=(changes & expected_changes).total())
    fractions = {
        "exact": (counts["exact"], counts["swapped"]),
        "precision": (counts["correct"], counts["changed"]),
        "recall": (counts["correct"], counts["expected"]),
        "right_changed": (counts["right_changed"], len(cases)),
    }
    return {name: 100 * count / total if total else None for name, (count, total) in fractions.items()}
