"""Test the insertion and tokenisation of gender tags in source text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.tokenizer import load_tokenizer
from equimt_core.tokenizer.tags import GENDER_TAGS, PERSON_TAGS, SPEAKER_TAGS, insert_tags, remove_tags
from equimt_corpus.settings import TokenizeSettings
from equimt_corpus.tokenization import tokenize_corpus
from equimt_gender.scorer import load_scorer
from equimt_gender.source_tags import tag_pair, tag_source
from equimt_nmt.decoding.segmentation import split_into_segments
from support import copy_task

TAG_KINDS = ("people", "speaker")
TAG_LABELS = {
    PERSON_TAGS["f"]: "<f>",
    PERSON_TAGS["m"]: "<m>",
    SPEAKER_TAGS["f"]: "<I:f>",
    SPEAKER_TAGS["m"]: "<I:m>",
}


def format_tags(line):
    return line.translate(str.maketrans(TAG_LABELS))


@pytest.mark.parametrize(
    ("line", "default", "expected"),
    [
        ("She is an engineer.", None, "She is an <f>engineer."),
        ("The engineer arrived.", None, "The engineer arrived."),
        ("The engineer arrived.", "f", "The <f>engineer arrived."),
        ("He is a nurse, and the pilot is late.", "f", "He is a <m>nurse, and the <f>pilot is late."),
        ("I am tired.", "f", "<I:f>I am tired."),
        ("I am a father.", "f", "<I:m>I am a <m>father."),
        (
            "The lawyer blamed the cook because he was tired.",
            "f",
            "The lawyer blamed the cook because he was tired.",
        ),
        ("She and her husband are doctors.", "f", "She and her <m>husband are doctors."),
        ("He called the doctor.", "f", "He called the <f>doctor."),
        ("It is raining.", "m", "It is raining."),
        (f"The {PERSON_TAGS['f']}engineer arrived.", None, "The engineer arrived."),
    ],
)
def test_source_is_tagged_with_the_stated_gender_or_else_the_default(line, default, expected):
    assert format_tags(tag_source(line, TAG_KINDS, default)) == expected


@pytest.mark.parametrize(
    ("source", "target", "reveal", "expected"),
    [
        ("The doctor arrived.", "Llegó la doctora.", True, "The <f>doctor arrived."),
        ("The doctor arrived.", "Llegó la doctora.", False, "The doctor arrived."),
        ("She is a journalist.", "Es periodista.", False, "She is a <f>journalist."),
        ("She is an engineer.", "Es ingeniero.", False, "She is an <m>engineer."),
        ("I am tired.", "Estoy cansada.", True, "<I:f>I am tired."),
        ("I have a car.", "Tengo un coche.", True, "I have a car."),
    ],
)
def test_training_pair_is_tagged_with_the_gender_marked_in_its_target(source, target, reveal, expected):
    assert format_tags(tag_pair(source, target, TAG_KINDS, load_scorer("es"), reveal)) == expected


@given(st.text(st.sampled_from(["a", " ", *GENDER_TAGS])), st.lists(st.integers(0, 20), max_size=4))
def test_tagging_strips_preexisting_tag_characters(line, offsets):
    result = insert_tags(line, [(offset, PERSON_TAGS["f"]) for offset in offsets])
    assert remove_tags(result) == remove_tags(line)
    assert len(result) - len(remove_tags(result)) == result.count(PERSON_TAGS["f"]) == len(offsets)


@pytest.fixture(scope="module", params=["word", "sentencepiece"])
def source_tokenizer(request, make_context, tmp_path_factory):
    directory = tmp_path_factory.mktemp("text")
    copy_task.prepare_training_inputs(directory)
    context = make_context({file.name: file for file in directory.glob("*.*")})
    tokenize_corpus(TokenizeSettings(kind=request.param, source_vocabulary=40, target_vocabulary=40), context)
    return load_tokenizer(context.output / "tokenizer").source


@given(
    st.lists(
        st.tuples(st.sampled_from(["", *GENDER_TAGS]), st.sampled_from(list(copy_task.WORDS))), min_size=1
    )
)
def test_tag_is_one_token_that_stays_with_its_word_and_changes_no_other_token(source_tokenizer, words):
    line = " ".join(tag + (word if index else word.title()) for index, (tag, word) in enumerate(words)) + "."
    [tokens] = source_tokenizer.with_tags(TAG_KINDS).encode([line])
    assert [token for token in tokens if token in GENDER_TAGS] == [tag for tag, _ in words if tag]
    assert [[token for token in tokens if token not in GENDER_TAGS]] == source_tokenizer.encode(
        [remove_tags(line)]
    )
    assert not any(segment[-1] in GENDER_TAGS for segment in split_into_segments(tokens, 12))
