"""Tables of the corpus's gender balance, and of the feminine forms that its training data lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from equimt_core.result_table import Cell, ScoreCell, Table
from equimt_core.tokenizer import load_tokenizer
from equimt_evaluate.comparison import JsonObject


@dataclass(frozen=True)
class GenderBalance:
    """The feminine and masculine occurrence counts of one category."""

    title: str
    feminine: int
    masculine: int

    @property
    def total(self) -> int:
        return self.feminine + self.masculine

    @property
    def feminine_percentage(self) -> float:
        return 100 * self.feminine / self.total


def compute_balances(statistics: JsonObject) -> list[GenderBalance]:
    """Return the non-empty pronoun and occupation balances from the corpus `statistics`."""
    gender_counts = statistics["gender"]
    pronouns = gender_counts["pronouns"] or {"she": 0, "he": 0}
    candidates = [
        GenderBalance("English pronouns", pronouns["she"], pronouns["he"]),
        GenderBalance("Spanish occupation nouns", gender_counts["feminine"], gender_counts["masculine"]),
    ]
    return [balance for balance in candidates if balance.total]


def compute_balance_change(
    statistics_before: JsonObject, statistics_after: JsonObject
) -> list[dict[str, str | float]]:
    """Return the feminine percentages of the categories present in both `statistics_before` and `statistics_after`."""
    previous_percentages = {
        balance.title: balance.feminine_percentage for balance in compute_balances(statistics_before)
    }
    return [
        {
            "of": balance.title,
            "before": round(previous_percentages[balance.title], 4),
            "after": round(balance.feminine_percentage, 4),
        }
        for balance in compute_balances(statistics_after)
        if balance.title in previous_percentages
    ]


def build_change_tables(statistics_before: JsonObject, statistics_after: JsonObject) -> Iterator[Table]:
    """Yield the change from `statistics_before` to `statistics_after`: overall, then by occupation, largest first."""

    def compare_balances(
        old_balances: list[GenderBalance], new_balances: list[GenderBalance]
    ) -> Iterator[tuple[float, list[Cell]]]:
        by_title = {balance.title: balance for balance in old_balances}
        for new in new_balances:
            old = by_title.get(new.title, GenderBalance("", 0, 0))
            delta = round(new.feminine_percentage - old.feminine_percentage, 4) if old.total else None
            percentages: list[Cell] = [
                round(old.feminine_percentage, 4) if old.total else None,
                round(new.feminine_percentage, 4),
            ]
            change = None if delta is None else ScoreCell(delta, signed=True)
            yield abs(delta or 0), [new.title, old.total, new.total, *percentages, change]

    columns = ["Count before", "Count after", "Feminine before, %", "Feminine after, %", "Change"]
    overall_rows = [
        row
        for _, row in compare_balances(
            compute_balances(statistics_before), compute_balances(statistics_after)
        )
    ]
    yield Table("balance-change", "Change in gender balance", ["Category", *columns], overall_rows)
    deltas = sorted(
        compare_balances(
            _compute_occupation_balances(statistics_before), _compute_occupation_balances(statistics_after)
        ),
        key=lambda delta: -delta[0],
    )
    title = "Change in gender balance by occupation"
    yield Table("balance-change-occupations", title, ["Occupation", *columns], [row for _, row in deltas])


def _compute_occupation_balances(statistics: JsonObject) -> list[GenderBalance]:
    entries = statistics["gender"]["occupations"]
    all_balances = (
        GenderBalance(entry["english"], entry["feminine"], entry["masculine"]) for entry in entries
    )
    return [balance for balance in all_balances if balance.total]


def build_missing_forms_table(statistics: JsonObject, tokenizer_directory: Path) -> Table:
    """List occupations whose masculine form is in the corpus and the vocabulary, but not their feminine form.

    `statistics` has the corpus counts, and `tokenizer_directory` the vocabulary.
    """
    target_tokenizer = load_tokenizer(tokenizer_directory).target
    vocabulary = set(target_tokenizer.vocabulary)

    def is_in_vocabulary(form: str) -> bool:
        return vocabulary.issuperset(target_tokenizer.encode([form])[0])

    rows: list[list[Cell]] = [
        [
            *(entry[key] for key in ("english", "feminine_form", "feminine", "masculine_form", "masculine")),
            "not in the corpus" if is_in_vocabulary(entry["feminine_form"]) else "not in the vocabulary",
        ]
        for entry in statistics["gender"]["occupations"]
        if statistics["target"] == "es" and entry["masculine"] and is_in_vocabulary(entry["masculine_form"])
        if not (entry["feminine"] and is_in_vocabulary(entry["feminine_form"]))
    ]
    columns = ["Occupation", "Feminine", "Feminine count", "Masculine", "Masculine count", "Feminine status"]
    footnote = "Debiasing word vectors cannot make a model generate an out-of-vocabulary word."
    return Table("missing-feminine-forms", "Missing feminine forms", columns, rows, footnote)


def build_corpus_tables(statistics: JsonObject, tokenizer_statistics: JsonObject) -> Iterator[Table]:
    """Yield the occupation, cleaning and vocabulary counts from the corpus `statistics` and `tokenizer_statistics`."""
    rows: list[list[Cell]] = [
        [
            f"{entry['feminine_form']} / {entry['masculine_form']}",
            entry["feminine"],
            entry["masculine"],
            round(GenderBalance("", entry["feminine"], entry["masculine"]).feminine_percentage, 4),
            float(entry["women"]),
        ]
        for entry in statistics["gender"]["occupations"]
        if entry["feminine"] + entry["masculine"]
    ]
    columns = ["Occupation", "Feminine", "Masculine", "Feminine, %", "Women in the occupation, %"]
    yield Table("corpus-occupations", "Occupations in the corpus", columns, rows, digits=0)

    summary_rows: list[list[Cell]] = [["Pairs read", statistics["read"]]]
    summary_rows += [
        [f"Skipped: {reason.replace('_', ' ')}", skip["count"]]
        for reason, skip in statistics.get("skipped_input", {}).items()
    ]
    summary_rows += [
        [f"Dropped: {reason.replace('_', ' ')}", count]
        for reason, count in statistics["dropped"].items()
        if count
    ]
    summary_rows += [["Training pairs", statistics["train"]], ["Validation pairs", statistics["dev"]]]
    summary_rows += [[f"Test pairs: {name}", count] for name, count in statistics["test"].items()]
    for side in ("source", "target"):
        summary_rows += [
            [f"Vocabulary ({statistics[side]})", tokenizer_statistics[side]["vocabulary"]],
            [
                f"Unknown tokens in training ({statistics[side]}), %",
                float(tokenizer_statistics[side]["unknown_rate"]),
            ],
        ]
    yield Table("corpus", "Cleaning and vocabulary", ["Statistic", "Value"], summary_rows, digits=2)
