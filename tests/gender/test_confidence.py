"""The confidence of each gender, on model-labelled sentences. `doctor:f` is established; `doctor:f?` is likely."""

import pytest

from equimt_core.tokenizer.tags import PERSON_TAGS
from equimt_gender.english import find_people
from equimt_gender.source_tags import tag_source

ESTABLISHED_CASES = [
    ("She is an engineer.", "engineer:f"),
    ("As a lawyer, she must know the rules.", "lawyer:f"),
    ("The doctor said that she was busy.", "doctor:f"),
    ("The employee states that she has been informed.", "employee:f"),
    ("The mechanic hurt herself.", "mechanic:f"),
    ("The nurse took his own temperature.", "nurse:m"),
    ("The baker phoned the florist and thanked him.", "baker:- florist:m"),
    ("I phoned the florist and thanked her.", "florist:f"),
    ("The pilot told the dentist that she was sorry.", "pilot:f dentist:-"),
    ("The pilot asked the dentist whether she liked flying.", "pilot:- dentist:f"),
    ("Anna is a designer.", "designer:f"),
    ("Laura Pérez is a Spanish writer.", "writer:f"),
    ("Laura Pérez (born 1980) is a producer.", "producer:f"),
    ("Our accountant, Susan, will call you.", "accountant:f"),
    ("This is my lawyer, Susan.", "lawyer:f"),
    ("You will report to our director, Mrs. Alvarez.", "director:f Mrs:f"),
    ("Mrs. Lee, the director, will call you.", "Mrs:f director:f"),
    ("I've known her for years, my friend works as a pilot.", "friend:f pilot:f"),
]
LIKELY_CASES = [
    ("The nurse changed his catheter.", "nurse:m?"),
    ("The doctor finished her work.", "doctor:f?"),
    ("The plumber left. She locked the door.", "plumber:f?"),
    ("The driver stopped and she got in.", "driver:f?"),
    ("The doctor said that she was pregnant.", "doctor:f?"),
    ("The doctor said she had fainted.", "doctor:f?"),
    ("The pilot asked the dentist to help her.", "pilot:f? dentist:-"),
    ("The pilot phoned the dentist and accepted his offer.", "pilot:- dentist:m?"),
    ("The driver drove her to her own house.", "driver:f?"),
    ("Every developer has her own sandbox.", "developer:f?"),
    ("Ask the user to enter her code.", "user:f?"),
    ("The cashier greets the customer and thanks her.", "cashier:- customer:f?"),
    ("An applicant must declare that she is willing.", "applicant:f?"),
    ("Charles Schwab is a broker.", "broker:m?"),
    ("I called the plumber, Mary.", "plumber:f?"),
    ("We met Susan in May. Our neighbour is a pilot.", "neighbour:f? pilot:f?"),
    ("The manager said that she had resigned.", "manager:f?"),
    ("The pilot thanked the dentist for her patience.", "pilot:- dentist:f?"),
    ("The cook hurried because she was hungry.", "cook:f?"),
    ("What if the patient was her own child?", "patient:f? child:f?"),
    ("The salesman left.", "salesman:m?"),
]
MIXED_CASES = [
    ("The plumber left. She is a good teacher.", "plumber:f? teacher:f"),
    ("The plumber left. The doctor said that she was busy.", "plumber:- doctor:f"),
    ("As a doctor, madam, I object.", "doctor:- madam:f"),
    ("Madam President, as a representative of my party, I agree.", "Madam:f President:f representative:-"),
    ("We will annoy the boss. She or maybe he may fire us.", "boss:-"),
]


def format_people(people):
    return " ".join(
        f"{person.text}:{person.gender or '-'}{'?' * (person.confidence == 'likely')}" for person in people
    )


@pytest.mark.parametrize(("sentence", "expected"), ESTABLISHED_CASES + LIKELY_CASES + MIXED_CASES)
def test_confidence_depends_on_syntactic_construction(sentence, expected):
    assert format_people(find_people(sentence)) == expected


def test_selected_antecedent_has_predicted_confidence_unless_generic():
    def get_confidences(sentence):
        return [person.confidence for person in find_people(sentence, lambda ambiguous_pronoun: 1)]

    assert get_confidences("The landlord phoned the tenant because she had not paid.") == [None, "predicted"]
    assert get_confidences("A landlord may phone any tenant if she has not paid.") == [None, "likely"]
    assert get_confidences("The nurse changed his catheter.") == ["likely"]


def test_source_tags_use_gender_with_likely_confidence():
    assert PERSON_TAGS["f"] in tag_source("The doctor finished her work.", ["people"])
