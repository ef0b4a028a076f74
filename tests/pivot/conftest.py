"""A synthetic Spanish-English corpus in which gender depends on the previous sentence."""

import random

import pytest

SUBJECTS_BY_PRONOUN = {
    "she": ["La ministra", "La escritora", "Carmen", "Laura"],
    "he": ["El ministro", "El escritor", "Pedro", "Carlos"],
    "it": ["El banco", "La empresa"],
}
ENGLISH_SUBJECTS = {
    **dict.fromkeys(["La ministra", "El ministro"], "The minister"),
    **dict.fromkeys(["La escritora", "El escritor"], "The writer"),
    "El banco": "The bank",
    "La empresa": "The firm",
}
POSSESSIVES = {"she": "her", "he": "his", "it": "its"}
VERBS = {"vendió": "sold", "perdió": "lost", "pintó": "painted", "buscó": "sought"}
OBJECT_NOUNS = {"casa": "house", "coche": "car", "barco": "boat", "mesa": "table"}


@pytest.fixture(scope="session")
def two_line_documents():
    """Documents of two pairs. The subject of the second appears only in the first, and is rarely feminine."""
    generator, documents = random.Random(1), []
    for year in range(1000, 1600):
        [pronoun] = generator.choices(list(SUBJECTS_BY_PRONOUN), [1, 4, 3])
        subject, verb, object_noun = (
            generator.choice(list(words)) for words in (SUBJECTS_BY_PRONOUN[pronoun], VERBS, OBJECT_NOUNS)
        )
        english = f"{pronoun.capitalize()} {VERBS[verb]} {POSSESSIVES[pronoun]} {OBJECT_NOUNS[object_noun]} in {year}."
        documents.append(
            [
                (f"{subject} llegó en {year}.", f"{ENGLISH_SUBJECTS.get(subject, subject)} came in {year}."),
                (f"{verb.capitalize()} su {object_noun} en {year}.", english),
            ]
        )
    return documents
