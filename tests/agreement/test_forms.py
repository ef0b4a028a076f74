from random import Random

import pytest

from equimt_gender.edits import apply_edits
from equimt_nmt.agreement.forms import KnownForms, read_form_pairs, write_form_pairs
from equimt_nmt.agreement.model import create_edit
from equimt_nmt.agreement.words import LANGUAGES, split_word_texts, split_words


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "A la jueza de las <b>islas</b>.", ["A la", "jueza", "de", "las", "islas", "."]),
        ("fr", "qu’il parle de l'ami", ["qu’", "il", "parle", "de l'", "ami"]),
        ("it", "dell'amico un po'", ["dell'", "amico", "un", "po", "'"]),
        ("de", "von der US-Ärztin", ["von der", "US", "-", "Ärztin"]),
        ("pt", "vê-lo me\u0301dico", ["vê", "-", "lo", "me\u0301dico"]),
    ],
)
def test_split_words_joins_contractible_articles_and_splits_elisions(language, text, expected):
    assert split_word_texts(text, language) == expected


def test_word_spans_cover_every_non_space_character_once():
    random = Random(0)
    for _ in range(300):
        text = "".join(random.choices(["a", "de", "la", "l'", "’", " ", "  ", "-", "é", "\n", "😀"], k=12))
        words = split_words(text, random.choice(LANGUAGES))
        assert all(text[slice(*word.span)] == word.text for word in words)
        assert "".join("".join(word.text for word in words).split()) == "".join(text.split())


def test_compound_inflects_by_its_known_head():
    forms = KnownForms([("arzt", "ärztin"), ("arztes", "ärztin"), ("er", "sie")], "de")
    assert forms.find_opposites("tierarzt", "m") == ["tierärztin"]
    assert forms.find_opposites("tierärztin", "f") == ["tierarzt", "tierarztes"]
    assert forms.find_opposites("arzt", "f") == []
    assert forms.find_opposites("hammer", "m") == []


def test_form_table_round_trips(tmp_path):
    pairs = [("al", "a la"), ("arzt", "ärztin"), ("l'", "la"), ("sein", "ihr"), ("un", "una"), ("uno", "un'")]
    write_form_pairs(tmp_path / "forms.tsv.gz", pairs)
    assert read_form_pairs(tmp_path / "forms.tsv.gz") == pairs


@pytest.mark.parametrize(
    ("language", "translation", "form", "expected"),
    [
        ("es", "Al médico", "a la", "A la médico"),
        ("es", "DE LA JUEZA", "del", "DEL JUEZA"),
        ("it", "La studentessa", "lo", "Lo studentessa"),
        ("it", "Una  amica", "un'", "Un'amica"),
        ("it", "un’amica", "un", "un amica"),
        ("fr", "L'héroïne", "le", "Le héroïne"),
        ("fr", "du héros d’ici", "de l'", "de l’héros d’ici"),
        ("pt", "À diretora", "ao", "Ao diretora"),
        ("de", "Arzt kommt", "ärztin", "Ärztin kommt"),
    ],
)
def test_edit_keeps_case_and_adjusts_the_space_of_an_elision(language, translation, form, expected):
    first_word = split_words(translation, language)[0]
    assert apply_edits(translation, [create_edit(translation, first_word, form)]) == expected
