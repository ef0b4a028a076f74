"""Test the validation of mitigation settings."""

import pytest

import equimt
from equimt_core.errors import InputError


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variants.x": {"model": "none", "tags": "people"}}, "use `from` instead"),
        ({"variants.x": {"adapt": {"ewc": 1}}}, "ewc requires `from`"),
        ({"variants.x": {"augment": "translate"}}, "requires `from`"),
        ({"variants.x": {"adapt": {"pairs": 2_000_000, "replay": 0.9}}}, "5,000,000 pairs in total"),
        ({"gate": {"variant": "none", "suites": ["ocupations"]}}, "did you mean 'occupations'"),
        ({"variants.x": {"rescore": "later"}}, "not a variant listed before"),
        ({"variants.x": {"apply_suggestions": True}}, "requires repair: true"),
        ({"variants.x": {"tags": "pivot"}}, "from es into en"),
        ({"variants.x": {"repair": True}, "target": "fr", "corpus.train": "a.tsv"}, "from en into es"),
        ({"variants.x": {"from": "none", "adapt": {"ewc": 1}}, "engine": "opennmt"}, "needs engine: torch"),
    ],
)
def test_unsupported_mitigation_is_rejected_during_planning(changes, message):
    with pytest.raises(InputError, match=message):
        equimt.plan("demo", changes=changes)
