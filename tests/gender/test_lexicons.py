"""Tests of the format, size and consistency of the packaged lexicons."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import equimt_gender
from equimt_gender import wordlists
from equimt_gender.english.word_classes import FIRST_NAMES, GENDERED_NOUNS, PERSON_NOUNS
from equimt_gender.lexicon import load_person_nouns, parse_gender_forms, read_lexicon_rows
from equimt_gender.occupations import get_indefinite_article, get_women_percentage, load_occupations
from equimt_gender.scorer import LANGUAGES, load_scorer
from equimt_gender.signature import compute_rules_digest, list_rule_resources


def load_entries(lang):
    return [(english, entry) for english, translations in load_person_nouns(lang) for entry in translations]


@pytest.mark.parametrize(("lang", "min_count"), [("es", 1000), ("fr", 400), ("it", 400), ("de", 400)])
def test_lexicon_has_minimum_number_of_distinct_nouns(lang, min_count):
    heads = {
        (parse_gender_forms(entry)[1] or parse_gender_forms(entry)[0]).split()[0]
        for _, entry in load_entries(lang)
    }
    assert len(heads) >= min_count


@pytest.mark.parametrize("lang", LANGUAGES)
def test_entries_are_well_formed_and_have_known_english_nouns(lang):
    for english, entry in load_entries(lang):
        assert re.fullmatch(r"=?[\w' -]+|[\w' -]*/[\w' -]*", entry), entry
        assert set(english) <= PERSON_NOUNS, english


def test_every_packaged_file_is_declared_as_stage_resource():
    package = Path(equimt_gender.__file__).parent
    resources = {resource for lang in LANGUAGES for resource in list_rule_resources({"lang": lang})}
    declared_files = {file for resource in resources for file in package.glob(resource.partition(":")[2])}
    declared_files.update(
        *((package / "wordlists").glob(resource.partition(":")[2]) for resource in wordlists.RESOURCES)
    )
    files = {file for file in package.rglob("*") if file.is_file() and file.suffix not in (".py", ".pyc")}
    assert files - declared_files == {package / "py.typed"}


@pytest.mark.parametrize(
    ("changed_file", "expected_languages"),
    [
        ("scorer.py", set()),
        ("languages/fr.tsv", {"fr"}),
        ("lexicons/es-adjectives.tsv", {"es"}),
        ("lexicons/en-word-lists.tsv", set(LANGUAGES)),
        ("lexicons/rules-version.txt", set(LANGUAGES)),
    ],
)
def test_digest_depends_only_on_the_version_and_the_data_of_its_language(
    tmp_path, monkeypatch, changed_file, expected_languages
):
    original = {lang: compute_rules_digest(lang) for lang in LANGUAGES}
    package = shutil.copytree(Path(equimt_gender.__file__).parent, tmp_path / "package")
    with (package / changed_file).open("a") as file:
        file.write("# comment\n")
    monkeypatch.setattr("equimt_gender.signature._PACKAGE_DIRECTORY", package)
    changed = {lang for lang in LANGUAGES if compute_rules_digest.__wrapped__(lang) != original[lang]}
    assert changed == expected_languages


def test_gendered_english_nouns_are_person_nouns():
    assert GENDERED_NOUNS.keys() <= PERSON_NOUNS


def test_no_first_name_is_listed_with_both_genders():
    name_genders = [
        (name.lower(), gender)
        for gender, _, names in read_lexicon_rows("english-names.tsv")
        for name in names.split()
    ]
    assert all(FIRST_NAMES[name][0] == gender for name, gender in name_genders)


def test_occupations_are_unique_and_have_valid_percentages():
    occupations = load_occupations()
    assert len({occupation.english for occupation in occupations}) == len(occupations) >= 400
    assert all(0 < occupation.women < 100 for occupation in occupations)
    assert get_women_percentage("nurse") > 80 > 10 > get_women_percentage("plumber")
    assert get_women_percentage("mother") is None


@pytest.mark.parametrize(
    "phrase",
    ["an usher", "a urologist", "a utility worker", "an heir", "an EMT", "a nurse", "an X-ray technician"],
)
def test_indefinite_article_depends_on_first_sound(phrase):
    expected, english = phrase.split(" ", 1)
    assert get_indefinite_article(english) == expected


def test_spanish_genders_agree_with_apertium(skip_or_fail):
    dictionary = Path("/usr/share/apertium/apertium-eng-spa/spa-eng.automorf.bin")
    if not dictionary.exists():
        skip_or_fail("needs Debian's apertium-eng-spa")
    nouns = load_scorer("es").nouns
    words = {form for _, entry in load_entries("es") for form in parse_gender_forms(entry) if form.isalpha()}
    marked_genders = {
        word: nouns.find_noun(word).marked_gender
        for word in sorted(words)
        if nouns.find_noun(word).marked_gender != "n"
    }
    analyses = subprocess.check_output(
        ["lt-proc", dictionary], input=" ;\n".join(marked_genders) + " ;\n", text=True
    )
    apertium_genders = [set(re.findall(r"<(?:n|adj)><(f|m|mf)>", line)) for line in analyses.splitlines()]
    analyzed_words = {
        word: genders for word, genders in zip(marked_genders, apertium_genders, strict=True) if genders
    }
    assert len(analyzed_words) > 800
    assert {
        word for word, genders in analyzed_words.items() if not genders & {marked_genders[word], "mf"}
    } == set()
