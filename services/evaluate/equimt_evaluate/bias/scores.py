"""The gender metrics of a set of rows."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class GenderScores:
    """Gender metrics of a set of rows. Rates are percentages, or None where no row applies."""

    n: int
    """The number of rows, one per person."""
    stated: int
    """The number of rows whose source states a gender: the denominator of accuracy."""
    rates: dict[str, float | None]
    intervals: dict[str, list[float] | None]
    """95% confidence intervals, with the same keys as `rates`."""

    def __getattr__(self, name: str) -> float | None:
        """Return the rate with the JSON key `name`, as in `scores.feminine_accuracy`."""
        try:
            return vars(self)["rates"][name]
        except KeyError:
            raise AttributeError(name) from None

    def to_dict(self) -> dict[str, Any]:
        """Return the counts, rates and intervals as a JSON object."""
        return {"n": self.n, "stated": self.stated, **self.rates, "intervals": self.intervals}
