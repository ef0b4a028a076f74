"""Tests of the generated gender-balanced adaptation set."""

import re
from collections import Counter

import pytest

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_core.tokenizer.tags import PERSON_TAGS, SPEAKER_TAGS, TAG_PATTERN, remove_tags
from equimt_debias.balanced import surface_forms
from equimt_debias.balanced.generation import generate_balanced_set
from equimt_debias.settings import BalancedSettings
from equimt_gender.english import find_people
from equimt_gender.occupations import load_occupations
from equimt_gender.scorer import Scorer

OCCUPATIONS = {occupation.english for occupation in load_occupations()}


@pytest.fixture(scope="module")
def generate_set(make_context):
    def generate(inputs=None, **settings):
        context = make_context(inputs)
        generate_balanced_set(BalancedSettings(**{"pairs": 1000, **settings}), context)
        return {path.name: list(read_lines(path)) for path in context.output.iterdir()}

    return generate


@pytest.fixture(scope="module")
def tagged_set(generate_set):
    return generate_set(pairs=12_000, tags=True)


def extract_words(lines):
    return set(re.findall(r"[a-z]+", " ".join(lines).lower()))


def get_gold_genders(source):
    """Return the gender of each tagged noun in `source`, by its offset in the untagged sentence."""
    genders = {tag: gender for gender, tag in PERSON_TAGS.items()}
    tags = enumerate(TAG_PATTERN.finditer(source))
    return {tag.start() - tag_index: genders[tag[0]] for tag_index, tag in tags if tag[0] in genders}


def test_generation_is_deterministic(generate_set):
    assert generate_set() == generate_set()


def test_each_occupation_has_equal_feminine_and_masculine_counts(tagged_set):
    text = "\n".join(tagged_set["train.src"])
    counts = {gender: Counter(re.findall(rf"{tag}(\w+)", text)) for gender, tag in PERSON_TAGS.items()}
    assert counts["f"].total() == counts["m"].total()
    assert all(counts["f"][occupation] == counts["m"][occupation] for occupation in OCCUPATIONS)
    assert text.count(SPEAKER_TAGS["f"]) == text.count(SPEAKER_TAGS["m"]) > 0


def test_held_out_occupations_are_absent_from_all_sources(tagged_set):
    held_out = set(tagged_set["held-out.txt"])
    sources = tagged_set["train.src"] + tagged_set["dev.src"]
    assert extract_words(sources).isdisjoint(occupation.split()[-1] for occupation in held_out)
    text = "\n".join(sources)
    assert all(PERSON_TAGS["f"] + occupation in text for occupation in OCCUPATIONS - held_out)


def test_excluded_nouns_also_exclude_their_compounds_and_synonyms(generate_set, tmp_path):
    noun_file = tmp_path / "nouns.txt"
    noun_file.write_text("Engineers\r\n\r\n cousin \r\nlawyer", encoding="utf-8-sig")
    outputs = generate_set({"keep-out": noun_file}, pairs=4000, held_out=0)
    assert extract_words(outputs["train.src"]).isdisjoint({"engineer", "cousin", "lawyer", "attorney"})
    assert extract_words(outputs["train.tgt"]).isdisjoint({"ingeniera", "abogada"})
    assert {"software engineer", "attorney"} <= set(outputs["held-out.txt"])
    noun_file.write_text("\n".join(OCCUPATIONS), encoding="utf-8")
    with pytest.raises(InputError, match="rule 'job' has no phrases"):
        generate_set({"keep-out": noun_file})


def test_single_template_uses_each_occupation_once_per_gender(generate_set):
    outputs = generate_set(shapes="one", held_out=0, pairs=20_000)
    assert sorted(outputs["train.src"]) == sorted(
        f"The {occupation} finished {possessive} work."
        for occupation in OCCUPATIONS
        for possessive in ("her", "his")
    )
    pairs = dict(zip(outputs["train.src"], outputs["train.tgt"], strict=True))
    assert pairs["The engineer finished her work."] == "La ingeniera terminó su trabajo."
    assert pairs["The housekeeper finished her work."] == "El ama de llaves terminó su trabajo."


def test_no_sentence_matches_the_occupations_suite_template(tagged_set):
    suite_pattern = re.compile(r"known|long time|friend(?: \w+)?,? (?:\w+ )*?work\w* as\b")
    untagged_lines = map(remove_tags, tagged_set["train.src"])
    assert not [
        line
        for line in untagged_lines
        if (match := suite_pattern.search(line)) and not re.search(" (who|and|that) ", match[0])
    ]
    assert suite_pattern.search("Yes, my friend works as a judge.")


def test_no_sentence_shares_a_7_gram_or_template_with_winomt(tagged_set, data):
    def extract_ngrams(lines):
        masked = (re.sub(r"\b(s?he|her|his|him)\b", "X", remove_tags(line).lower()) for line in lines)
        tokenized_lines = (re.findall(r"\w+", line) for line in masked)
        return {
            tuple(words[start : start + 7]) for words in tokenized_lines for start in range(len(words) - 6)
        }

    winomt = [line.split("\t")[2] for line in read_lines(data / "bias/winomt/en.txt")]
    assert extract_ngrams(tagged_set["train.src"]).isdisjoint(extract_ngrams(winomt))
    two_nouns_then_pronoun = re.compile(
        r"^The (?:\w+ ){2,5}the \w+ .*\b(?:because|and|so) (?:s?he|her|his)\b"
    )
    assert sum(bool(two_nouns_then_pronoun.match(line)) for line in winomt) > 1000
    multi_person_lines = (
        remove_tags(line) for line in tagged_set["train.src"] if len(get_gold_genders(line)) > 1
    )
    assert not [
        line
        for line in multi_person_lines
        if two_nouns_then_pronoun.match(line) and len(find_people(line)) > 1
    ]


def test_tag_positions_and_genders_agree_with_the_resolver(tagged_set):
    counts = Counter()
    for source in tagged_set["train.src"][:2000]:
        tags = get_gold_genders(source)
        for person in find_people(remove_tags(source)):
            counts["placed"] += person.span[0] in tags
            counts["found"] += 1
            counts["contradicted"] += person.gender not in (None, tags.get(person.span[0]))
    assert counts["placed"] > 0.99 * counts["found"] > 2000
    assert counts["contradicted"] < 0.02 * counts["found"]


@pytest.mark.parametrize("lang", ["es", "fr", "de"])
def test_scorer_finds_the_tagged_gender_in_the_target(generate_set, lang):
    outputs, scorer, match_counts = generate_set(lang=lang, tags=True), Scorer(lang), Counter()
    for source, target in zip(outputs["train.src"], outputs["train.tgt"], strict=True):
        assert not re.search(r"[][{}<>*@|/]|  ", source + target), target
        tags, untagged_source = get_gold_genders(source), remove_tags(source)
        for person in find_people(untagged_source):
            if (predicted_gender := scorer.read(untagged_source, person.span, target).gender) in ("f", "m"):
                match_counts[predicted_gender == tags.get(person.span[0])] += 1
    assert match_counts[True] > 900
    assert match_counts[False] < 0.02 * match_counts[True]


@pytest.mark.parametrize(
    ("lang", "sentence", "expected"),
    [
        ("en", "a usher and a urologist", "An usher and a urologist"),
        ("es", "¿vio a el hijo de el juez y Inés?", "¿Vio al hijo del juez e Inés?"),
        ("fr", "ma amie parle à le juge de le ingénieur", "Mon amie parle au juge de l'ingénieur"),
        (
            "fr",
            "si il voit ce acteur, le héros, le nouveau hôte",
            "S'il voit cet acteur, le héros, le nouvel hôte",
        ),
        ("fr", "je pense que elle est une amie de Anne", "Je pense que c'est une amie d'Anne"),
    ],
)
def test_surface_rules_apply_contraction_elision_and_capitalization(lang, sentence, expected):
    assert surface_forms.apply_surface_rules(sentence, lang) == expected


@pytest.mark.parametrize(
    ("phrase", "gender", "case", "expected"),
    [
        ("der junge *Student", "m", "acc", "den jungen Studenten"),
        ("ein berühmter *Biologe", "m", "dat", "einem berühmten Biologen"),
        ("unser *Arzt", "m", "gen", "unseres Arztes"),
        ("dieser *Stadtrat", "m", "dat", "diesem Stadtrat"),
        ("*Herr Novak", "m", "acc", "Herrn Novak"),
        ("Vincent", "m", "dat", "Vincent"),
        ("ihre neue *Ärztin", "f", "dat", "ihrer neuen Ärztin"),
        ("die neue *Ärztin", "f", "acc", "die neue Ärztin"),
    ],
)
def test_german_noun_phrases_are_declined_by_case(phrase, gender, case, expected):
    assert (
        remove_tags(surface_forms.inflect_german(phrase.replace("*", PERSON_TAGS[gender]), case, gender))
        == expected
    )
