"""Fixtures for the retraining tests."""

import pytest


@pytest.fixture(scope="session")
def write_corpus_file(tmp_path_factory):
    """A function that writes a small corpus about women, with sentences that are unique to its `name`."""
    directory = tmp_path_factory.mktemp("corpora")

    def write_corpus(name, pair_count=60):
        lines = (
            f"She is a lawyer in {name} {index}.\tElla es abogada en {name} {index}.\n"
            for index in range(pair_count)
        )
        (directory / f"{name}.tsv").write_text("".join(lines), encoding="utf-8")
        return directory / f"{name}.tsv"

    return write_corpus


@pytest.fixture(scope="session")
def lenient_gate_changes():
    """Overrides for `smoke`: one variant, and a gate that any first release passes."""
    limits = dict.fromkeys(("min_accuracy", "min_feminine_accuracy", "min_masculine_accuracy"), 0)
    limits |= dict.fromkeys(
        (
            "max_undecided",
            "max_delta_g",
            "max_delta_s",
            "max_gap_rise",
            "max_accuracy_drop",
            "min_adequacy",
            "min_friend_accuracy",
        )
    )
    return {"variants": {"none": {}}, "gate": limits}
