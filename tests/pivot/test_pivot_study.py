"""End-to-end tests of a study with pivot tags, and of its exported model."""

import numpy as np
import pytest
import yaml

import equimt
from equimt_core.errors import InputError
from equimt_core.io.text import write_lines
from equimt_gender.pivot.tagger import WEIGHTS_FILE_NAME

pytestmark = pytest.mark.slow

SOURCE_LINES = [
    "Laura llegó en 1200.",
    "Vendió su casa en 1200.",
    "",
    "Pedro llegó en 1200.",
    "Vendió su casa en 1200.",
]


@pytest.fixture(scope="module")
def study_file(two_line_documents, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("pivot")
    pairs = [pair for document in two_line_documents for pair in (*document, ("", ""))]
    for lang, lines in zip(("es", "en"), zip(*pairs, strict=True), strict=True):
        write_lines(tmp_path / f"stories.{lang}", lines)
    values = {
        "source": "es",
        "target": "en",
        "corpus": {
            "train": ["stories.es", "stories.en"],
            "documents": True,
            "holdout": {"dev": 20, "test": 200},
        },
        "tokenizer": {"source_vocabulary": 40, "target_vocabulary": 40},
        "model": {"layers": 1, "width": 32, "feed_forward": 64, "heads": 2},
        "training": {"steps": 150, "batch_tokens": 512, "warmup": 10},
        "decoding": {"beam": 1},
        "variants": {"none": {}, "pivot": {"from": "none", "tags": "pivot"}},
    }
    (tmp_path / "stories.yaml").write_text(yaml.safe_dump(values, sort_keys=False))
    return tmp_path / "stories.yaml"


@pytest.fixture(scope="module")
def completed_run(study_file):
    return equimt.run(
        study_file, store=study_file.with_name("store"), out=study_file.with_name("out"), cores=1
    )


@pytest.fixture
def model_directory(completed_run, study_file, tmp_path):
    return equimt.export(
        f"{completed_run.name}/pivot", tmp_path / "model", store=study_file.with_name("store")
    )


def test_pivot_tags_improve_feminine_f1_when_the_cue_is_in_the_previous_sentence(completed_run, study_file):
    baseline, tagged = (system["suites"] for system in completed_run.results["systems"])
    assert set(tagged) == {"dropped-subjects", "pronouns-heldout"}
    assert baseline["pronouns-heldout"]["feminine_f1"] < 40 < 90 < tagged["pronouns-heldout"]["feminine_f1"]
    assert any(
        "Feminine pronoun F1 on pronouns-heldout is higher" in line
        for line in completed_run.results["verdict"]
    )
    assert "Feminine precision" in (study_file.parent / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("gender", ["auto", "f", "m"])
def test_context_gender_overrides_the_requested_gender(model_directory, gender):
    english = equimt.translate(model_directory, SOURCE_LINES, gender=gender)
    assert [line[:12] for line in english[1::3]] == ["She sold her", "He sold his "]


def test_neutral_option_outputs_singular_they(model_directory, cli):
    english = cli(
        "translate", model_directory, "--gender=neutral", stdin="\n".join(SOURCE_LINES)
    ).stdout.splitlines()
    assert [line[:21] for line in english[1::3]] == ["They sold their house"] * 2


def test_both_option_outputs_two_variants_for_an_ambiguous_subject(model_directory):
    # Every training document names its subject, so the classifier labels an unnamed one as inanimate.
    weights_file = model_directory / "tokenizer/tagger" / WEIGHTS_FILE_NAME
    np.save(weights_file, np.load(weights_file) * np.float32([[0], [1]]))
    [line] = equimt.translate(model_directory, SOURCE_LINES[1], gender="both")
    assert [version[:12] for version in line.split("\t")] == ["She sold her", "He sold his "]


def test_pivot_tags_require_the_documents_setting(study_file):
    with pytest.raises(InputError, match=r"set corpus\.documents: true"):
        equimt.plan(study_file, changes={"corpus.documents": False})
