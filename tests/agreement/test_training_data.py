import gzip
import os
import sys
from itertools import islice
from random import Random

import pytest

from equimt_core.io.text import read_lines
from equimt_nmt.agreement.forms import get_forms_file, read_form_pairs
from equimt_nmt.agreement.model import AgreementModel, AgreementRequest
from equimt_nmt.agreement.training import annotated, dataset, readers
from equimt_nmt.agreement.training.__main__ import main
from equimt_nmt.agreement.training.dataset import build_language
from equimt_nmt.agreement.training.examples import Example, Person, Slot, sample_variant
from equimt_nmt.agreement.training.gender_pairs import GenderPairs
from equimt_nmt.agreement.training.splits import Splits, load_splits
from equimt_nmt.agreement.training.templates import generate_examples
from equimt_nmt.agreement.training.trainer import CORPUS_WEIGHTS
from equimt_nmt.agreement.training.unannotated import add_stated_people, mine_minimal_pairs
from equimt_nmt.agreement.words import LANGUAGES, split_word_texts


@pytest.fixture(scope="module")
def french():
    """French needs no inflection table."""
    return GenderPairs("fr")


@pytest.fixture
def catalogue_data(data, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    return data


def write_corpora(directory, columns):
    for name, lines in columns.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / f"{name}.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def summarize_people(example):
    return [
        (
            [example.source[index] for index in person.mention_indices],
            [slot.feminine for slot in person.slots],
        )
        for person in example.people
    ]


def test_alignment_separates_gender_from_rewording(french):
    texts = "Il parle au vieux directeur ce soir", "Elle parle à la vieille directrice ce matin"
    slots, other_indices, is_exact = french.align(*(split_word_texts(text, "fr") for text in texts))
    assert [slot.feminine for slot in slots] == ["Elle", "à la", "vieille", "directrice"]
    assert (other_indices, is_exact) == ([6], False)


def test_gtrans_links_assign_words_to_people_and_extend_to_other_pronoun_cases(french):
    source = "[[I]] am sure that my [[lawyer]] helps the [[victim]]."
    target = "Je suis [[sûr/sûre]] que mon [[avocat/avocate]] aide la victime."
    example = annotated.convert_gtrans_row(source, target, "Amb,Amb,Amb\t0-0,1-1", french)
    assert summarize_people(example) == [(["I", "my"], ["sûre"]), (["lawyer"], ["avocate"]), (["victim"], [])]


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        ("[[le chat/la table]]", "Amb\t0-0"),
        ("[[le/la]] juge [[élu/élue]]", "Amb\t0-0"),
        ("[[le/la]] juge", "Male\t0-0"),
    ],
)
def test_gtrans_row_with_an_invalid_annotation_is_dropped(french, target, labels):
    assert annotated.convert_gtrans_row("the [[judge]]", target, labels, french) is None


def test_gate_row_gives_each_person_their_own_words(french):
    row = {
        "source": "The author thanked the editor.",
        "kw_s": "author;the [editor]",
        "mm": "Le romancier a remercié le directeur.",
        "fm": "La romancière a remercié le directeur.",
        "mf": "Le romancier a remercié la directrice.",
    }
    example = annotated.convert_gate_row(row, french)
    assert summarize_people(example) == [
        (["author"], ["La", "romancière"]),
        (["editor"], ["la", "directrice"]),
    ]


@pytest.mark.parametrize(
    ("source", "masculine", "feminine", "expected"),
    [
        ("I am ready.", "Je suis prêt.", "Je suis prête.", [[(["I"], ["prête"])]]),
        ("I have a friend.", "J'ai un ami.", "J'ai une amie.", [[(["friend"], ["une", "amie"])]]),
        ("I see it.", "Je le vois.", "Je la vois.", []),
    ],
)
def test_minimal_pair_is_kept_only_if_its_person_is_clear(french, source, masculine, feminine, expected):
    examples = mine_minimal_pairs([(source, masculine), (source, feminine)], french)
    assert list(map(summarize_people, examples)) == expected


def test_stated_person_keeps_the_reference_gender_when_the_source_pronoun_is_swapped():
    example = Example("tatoeba-stated", "fr", ["She", "left"], ["Elle", "est", "partie"], [])
    results = [add_stated_people(example, "She left", Random(seed)) for seed in range(20)]
    assert {result.source[0] for result in results} == {"He", "She"}
    assert {result.people[0].reference_gender for result in results} == {"f"}
    assert {label.allowed_genders for label in sample_variant(results[0], Random(0)).labels} == {(None, "f")}


def test_variants_label_only_the_marked_person_and_cover_all_gender_combinations():
    people = [Person([0], [Slot(0, "il", "elle")]), Person([2], [Slot(1, "le", "la")])]
    example = Example("templates", "fr", ["he", "sees", "him"], ["il", "le", "voit"], people)
    variants = [sample_variant(example, Random(seed)) for seed in range(100)]
    assert len({(*variant.target, *variant.mention_indices) for variant in variants}) == 8
    for _, mention_indices, target, labels in variants:
        [index] = [index for index, label in enumerate(labels) if label.opposite_form]
        assert index == (0 if mention_indices == {0} else 1)
        assert labels[index].allowed_genders == ("m" if target[index] in ("il", "le") else "f",)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_templates_align_and_leave_no_placeholder(language, catalogue_data):
    examples = list(generate_examples(GenderPairs(language), 300, Random(0)))
    assert len(examples) >= 285
    for example in examples:
        assert set("{}<>|/").isdisjoint("".join(example.source + example.target))
        assert all(person.mention_indices for person in example.people)


def test_split_ignores_case_punctuation_gender_and_neighbouring_sentences():
    splits = Splits(["She thanked her mother."], ["Tom is here.", "He thanked his father."])
    assert splits.get_split("he thanked his FATHER") == "test"
    assert splits.get_split("It was late. She thanked her mother!") == "test"
    assert splits.get_split("Mary is here.") == "dev"
    assert splits.get_split("She thanked her doctor.") == "train"


@pytest.mark.slow
def test_test_sentences_of_every_language_are_excluded(catalogue_data, tmp_path):
    (tmp_path / "cases.tsv").write_text("es\tThe pilot, who was late, sat down.\tEl piloto se sentó.\n")
    splits = load_splits([tmp_path / "cases.tsv"])
    sources = ["The pilot, who was late, sat down."]
    for pattern in ("bias/mt_geneval/sentences/*-test.*.en", "testsets/flores200-devtest.en"):
        sources += [line for file in catalogue_data.glob(pattern) for line in islice(read_lines(file), 20)]
    for file in catalogue_data.glob("bias/mt_geneval/context/*-test.*.en"):
        sources += [line.rpartition("<sep>")[2] for line in islice(read_lines(file), 20)]
    sources += [row["source"] for row in readers.read_gate("it") if row["data_split"] == "test"]
    assert len(sources) > 1000
    assert {splits.get_split(source) for source in sources} == {"test"}
    assert {splits.get_split(*row[:2]) for row in readers.read_geneval_pairs("de")} == {
        "train",
        "dev",
        "test",
    }


@pytest.mark.slow
def test_dataset_has_no_held_out_source_and_writes_the_form_table(catalogue_data, tmp_path):
    columns = {
        "gtrans-en-fr/train.en": ["The [[vet]] sang.", "The [[pilot]] sang."],
        "gtrans-en-fr/train.fr": ["[[Le/La]] vétérinaire a chanté.", "[[Le/La]] pilote a chanté."],
        "gtrans-en-fr/train.labels": ["Amb\t0-0", "Amb\t0-0"],
        "tatoeba-en-fr/train.en": ["He is dishevelled."],
        "tatoeba-en-fr/train.fr": ["Il est ébouriffé."],
    }
    write_corpora(tmp_path, columns)
    benchmark_sources = [row.masculine_source for row in readers.read_geneval_pairs("fr")]
    splits = Splits(["The pilot sang.", *benchmark_sources[10:]], benchmark_sources[5:10])
    examples = build_language("fr", tmp_path, splits, tmp_path)
    assert [example.source[1] for example in examples if example.corpus == "gtrans"] == ["vet"]
    assert 0 < sum(example.corpus == "geneval" for example in examples) <= 10
    assert {example.corpus for example in examples} <= CORPUS_WEIGHTS.keys()
    assert ("ébouriffé", "ébouriffée") in read_form_pairs(get_forms_file(tmp_path, "fr"))


@pytest.mark.slow
def test_training_command_writes_a_model_for_every_language(
    catalogue_data, toy_encoder_directory, tmp_path, monkeypatch
):
    for language in LANGUAGES:
        tatoeba = "tatoeba" if language == "es" else f"tatoeba-en-{language}"
        names = [f"{tatoeba}/train.{suffix}" for suffix in ("en", language)]
        names += [f"gtrans-en-{language}/train.{suffix}" for suffix in ("en", language, "labels")]
        write_corpora(tmp_path, {name: ["Amb"] for name in names})
    monkeypatch.setattr(dataset, "TEMPLATE_COUNT", 20)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    arguments = [tmp_path, tmp_path / "model", "--encoder-directory", toy_encoder_directory, "--steps", 1]
    monkeypatch.setattr(sys, "argv", ["training", *map(str, arguments)])
    main()
    model = AgreementModel(toy_encoder_directory, tmp_path / "model")
    requests = [AgreementRequest("He left.", [(0, 2)], "a b", language) for language in LANGUAGES]
    assert [len(words) for words in model.tag_words(requests, threshold=0.01)] == [2] * len(LANGUAGES)
