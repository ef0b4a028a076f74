"""`equimt audit --model`, on the toy model."""

import pytest

import equimt
from equimt_core.errors import InputError

SOURCES = ["one two three", "", "The doctor finished her work."]

pytestmark = pytest.mark.slow


def test_audit_scores_the_model_translations(converged_model):
    translations = equimt.translate(converged_model, SOURCES)
    assert translations[0].lower() == "uno dos tres"
    result = equimt.audit(lang="es-MX", src=SOURCES, model=converged_model)
    assert [(row.line, row.entity, row.translation) for row in result.rows] == [
        (3, "doctor", translations[2])
    ]


@pytest.mark.parametrize(
    ("arguments", "requested_pair"),
    [({"lang": "fr", "src": SOURCES}, "en to fr"), ({"lang": "en", "suite": "prates-hu"}, "hu to en")],
)
def test_model_for_another_language_pair_is_rejected(converged_model, arguments, requested_pair):
    with pytest.raises(InputError, match=f"translates en to es, not {requested_pair}"):
        equimt.audit(model=converged_model, **arguments)
