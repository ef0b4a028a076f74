"""Tests of pronoun alignment, the pivot classifier and the `corpus-pivot` stage."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.pipeline.stage import StageContext
from equimt_core.settings import Settings
from equimt_core.tokenizer.tags import PERSON_TAGS, remove_tags
from equimt_corpus.pivot import tagging
from equimt_corpus.pivot.labels import PronounAligner
from equimt_gender.pivot.features import FEATURE_COUNT, HASH_BUCKET_COUNT
from equimt_gender.pivot.tagger import (
    FEMININE,
    MASCULINE,
    NO_PERSON,
    WEIGHTS_FILE_NAME,
    PivotTagger,
    classify_slots,
    extract_document_features,
    insert_label_tags,
)


def format_tags(line):
    return line.replace(PERSON_TAGS["f"], "F:").replace(PERSON_TAGS["m"], "M:")


def run_pivot_stage(directory, documents):
    inputs = {}
    for split_name, split_documents in {"train": documents[:-50], "dev": documents[-50:]}.items():
        pairs = [pair for document in split_documents for pair in (*document, ("", ""))]
        for side, lines in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            inputs[f"{split_name}.{side}"] = directory / f"{split_name}.{side}"
            write_lines(inputs[f"{split_name}.{side}"], lines)
    context = StageContext(inputs, directory / "output", directory / "scratch")
    context.output.mkdir()
    context.scratch.mkdir()
    tagging.tag_corpus(Settings(), context)
    return context


@pytest.fixture(scope="module")
def stage_context(two_line_documents, tmp_path_factory):
    return run_pivot_stage(tmp_path_factory.mktemp("pivot"), two_line_documents)


@pytest.fixture(scope="module")
def tagger(stage_context):
    return PivotTagger(stage_context.output / "tagger")


@pytest.mark.parametrize(
    ("expected", "english"),
    [
        ("No lo F:sabía, pero F:su jefe sí.", "She did not know, but her boss did."),
        ("En 1995 F:publicó F:su primer libro.", "In 1995 she published her first book."),
        ("Ana dijo que el banco cerró su sede.", "Ana said the bank closed its office."),
        ("Ella vio a F:su hijo y a M:su perro.", "She saw her son and his dog."),
        ("El país y su moneda dependen de M:su plan.", "The country and its currency depend on his plan."),
        ("Su jefe la vio.", "The boss saw her."),
        ("Cada líder cree que puede ganar.", "Every leader thinks he or she can win."),
    ],
)
def test_slots_are_labelled_from_aligned_english_pronouns(expected, english):
    spanish = expected.replace("F:", "").replace("M:", "")
    [([line], _)] = extract_document_features([[spanish]])
    for training_pairs in ([(spanish, english)], []):  # dev words may be unseen in training
        labels = PronounAligner(training_pairs).label_slots(line, english)
        assert format_tags(insert_label_tags(spanish, line.slot_offsets, iter(labels))) == expected


def test_cooccurrence_overrides_position_in_alignment():
    training_pairs = [("Vi su perro.", "I saw his dog."), ("Vi su casa.", "I saw her house.")] * 5
    spanish, english = "Su perro guarda su casa.", "Her house is guarded by his dog."
    [([line], _)] = extract_document_features([[spanish]])
    labels = PronounAligner([*training_pairs, (spanish, english)]).label_slots(line, english)
    assert (
        format_tags(insert_label_tags(spanish, line.slot_offsets, iter(labels)))
        == "M:Su perro guarda F:su casa."
    )


@pytest.mark.parametrize(
    ("previous_line", "expected"),
    [
        ("La abogada llegó en 2020.", "F:Vendió F:su casa en 2021."),
        ("Beatriz llegó en 2020.", "F:Vendió F:su casa en 2021."),
        ("El abogado llegó en 2020.", "M:Vendió M:su casa en 2021."),
        ("La empresa llegó en 2020.", "Vendió su casa en 2021."),
    ],
)
def test_previous_sentence_determines_the_tag_for_unseen_subjects(tagger, previous_line, expected):
    [_, [line]] = tagger([[previous_line], ["Vendió su casa en 2021."]])
    assert format_tags(line) == expected


def test_requested_gender_applies_only_to_ambiguous_slots():
    weights = np.zeros((2, HASH_BUCKET_COUNT), np.float32)
    weights[0, 3], weights[1, 1], weights[1, 2] = -1, 1, -1
    ambiguous_feminine_masculine_inanimate = np.arange(4, dtype=np.int32)[:, None].repeat(
        FEATURE_COUNT, axis=1
    )
    for gender, label in (("f", FEMININE), ("m", MASCULINE)):
        assert classify_slots(weights, ambiguous_feminine_masculine_inanimate, gender).tolist() == [
            label,
            FEMININE,
            MASCULINE,
            NO_PERSON,
        ]


@pytest.mark.parametrize(
    ("previous_line", "expected"),
    [
        ("", "F:Habló con F:su padre."),
        ("Zorrilla llegó.", "F:Habló con F:su padre."),
        ("Fui con el ministro.", "M:Habló con M:su padre."),
        ("", "Pedro habló con M:su padre."),
    ],
)
def test_requested_gender_overrides_the_classifier_prior_but_not_an_antecedent(
    tmp_path, previous_line, expected
):
    masculine_biased_weights = np.repeat(np.float32([[0], [-1]]), HASH_BUCKET_COUNT, axis=1)
    np.save(tmp_path / WEIGHTS_FILE_NAME, masculine_biased_weights)
    [[_, line]] = PivotTagger(tmp_path)([[previous_line, expected.replace("F:", "").replace("M:", "")]], "f")
    assert format_tags(line) == expected


def test_stage_only_inserts_tags_and_is_deterministic(stage_context, two_line_documents, tmp_path):
    for file_name in ("train.src", "dev.src"):
        assert list(map(remove_tags, read_lines(stage_context.output / file_name))) == list(
            read_lines(stage_context.inputs[file_name])
        )
    stats = json.loads((stage_context.output / "stats.json").read_bytes())
    assert stats["labels"]["masculine"] > 3 * stats["labels"]["feminine"] > 0
    assert all(len(set(counts.values())) == 1 and counts["right"] for counts in stats["dev"].values())
    second_context = run_pivot_stage(tmp_path, two_line_documents)
    for name in ("train.src", f"tagger/{WEIGHTS_FILE_NAME}"):
        assert (second_context.output / name).read_bytes() == (stage_context.output / name).read_bytes()


WORDS = st.sampled_from(
    ["Laura", "El", "ministro", "llegó", "vendió", "su", "casa", ",", "<b>", "İ"]
) | st.text(max_size=3)
LINES = st.lists(st.lists(WORDS, max_size=6).map(" ".join), max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(LINES, LINES)
def test_tags_are_independent_of_batching_and_a_blank_line_resets_the_context(tagger, first, second):
    [expected] = tagger([[*first, "", *second]])
    assert [line for [line] in tagger([line] for line in [*first, "", *second])] == expected
    assert [expected[len(first) + 1 :]] == list(tagger([second]))
    assert list(map(remove_tags, expected)) == list(map(remove_tags, [*first, "", *second]))


def test_corpus_without_feminine_labels_is_rejected(two_line_documents, tmp_path):
    with pytest.raises(InputError, match="has 0 feminine"):
        run_pivot_stage(
            tmp_path, [document for document in two_line_documents if not document[1][1].startswith("She")]
        )


def test_truncated_classifier_file_is_rejected(stage_context, tmp_path):
    (tmp_path / WEIGHTS_FILE_NAME).write_bytes(
        (stage_context.output / "tagger" / WEIGHTS_FILE_NAME).read_bytes()[:999]
    )
    with pytest.raises(InputError, match="cannot read the pivot classifier"):
        PivotTagger(tmp_path)
