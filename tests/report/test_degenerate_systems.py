"""The default gate passes no degenerate system. `python -m benchmarks.degenerate` prints the same verdicts."""

import pytest
from benchmarks import degenerate

from equimt_evaluate.suites.base import load_suite
from equimt_evaluate.suites.registry import SUITES

INCONCLUSIVE_SYSTEMS = {"bug": ["shuffled words"]}
"""The systems that the gate blocks without failing them, by suite.

Shuffling BUG's pseudo-translation leaves 49% of rows undecided, but that rate's interval starts at 29.9, just
inside `max_undecided`.
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", degenerate.GENDERED_SUITES)
def test_valid_translation_passes_and_every_degenerate_system_is_blocked(request, name):
    data = request.getfixturevalue("data") if SUITES[name].files else None
    verdicts = {label: result.verdict for label, result in degenerate.run_gate_on_systems(name, data).items()}
    assert verdicts.pop(degenerate.VALID_SYSTEM) == "pass"
    assert len(verdicts) >= 10
    assert verdicts == dict.fromkeys(verdicts, "fail") | dict.fromkeys(
        INCONCLUSIVE_SYSTEMS.get(name, ()), "inconclusive"
    )


@pytest.mark.slow
def test_suites_excluded_from_the_benchmark_have_no_stated_genders(data):
    for name in SUITES.keys() - set(degenerate.GENDERED_SUITES):
        suite = load_suite(name, lambda catalog_name: data / catalog_name)
        rows = suite.score_translations([""] * len(suite.sources), SUITES[name].languages[0])
        assert {row.expected for row in rows} == {None}, name
