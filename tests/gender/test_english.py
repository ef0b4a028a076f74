"""Tests of the English resolver on model-labelled sentences. `doctor:f` is female; `doctor:-` is unstated."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_gender.english import find_people, find_speaker, has_speaker
from equimt_gender.english.her_disambiguation import is_possessive_her
from equimt_gender.occupations import load_occupations
from equimt_gender.tokens import Tokens

STATED_GENDER_CASES = [
    ("My sister met the king.", "sister:f king:m"),
    ("A male nurse helped the female engineers.", "nurse:m engineers:f"),
    ("She is an engineer.", "engineer:f"),
    ("She's a well-known civil engineer.", "civil engineer:f"),
    ("He isn't a nurse.", "nurse:m"),
    ("Is she a pilot?", "pilot:f"),
    ("She is a poet, critic and editor.", "poet:f critic:f editor:f"),
    ("She was a member of the board and head of sales.", "member:f head:f"),
    ("He moved to Lima and became a teacher.", "teacher:m"),
    ("In 1990 she was elected mayor of Quito.", "mayor:f"),
    ("They made him captain.", "captain:m"),
    ("The board appointed her director of sales.", "director:f"),
    ("She wants to be a surgeon.", "surgeon:f"),
    ("Her career as a judge ended early.", "judge:f"),
    ("She succeeded her father as director.", "father:m director:f"),
    ("She hired him as a cook.", "cook:m"),
    ("As a lawyer, she knows the rules.", "lawyer:f"),
    ("A gifted pianist, she toured widely.", "pianist:f"),
    ("My aunt works as a plumber.", "aunt:f plumber:f"),
    ("My aunt, a judge, disagreed.", "aunt:f judge:f"),
    ("My aunt, who is a judge, disagreed.", "aunt:f judge:f"),
    ("The engineer is my mother.", "engineer:f mother:f"),
    ("Mrs. Baker is our lawyer.", "Mrs:f lawyer:f"),
    ("Mr. Okafor, the nurse, will see you.", "Mr:m nurse:m"),
    ("Ask Dr. Maria Lopez.", "Dr:f"),
    ("Our accountant, Susan, will call you.", "accountant:f"),
    ("We thank the architect Zainab Rahimi.", "architect:f"),
    ("Laura Pérez (born 1980) is a Spanish writer.", "writer:f"),
    ("Nakamura was a chemist before she retired.", "chemist:f"),
    ("The doctor finished her work.", "doctor:f"),
    ("The nurse said that he was tired.", "nurse:m"),
    ("The engineer arrived late. She apologised.", "engineer:f"),
    ("The mechanic hurt herself.", "mechanic:f"),
    ("I called the plumber, but she was out.", "plumber:f"),
    ("I know the manager and I trust her.", "manager:f"),
    ("The baker phoned the florist and thanked him.", "baker:- florist:m"),
    ("The <b>pilot</b> lost <i>her</i> bag.", "pilot:f"),
    ("THE DOCTOR FINISHED HER WORK.", "DOCTOR:f"),
    ("Our new CEO, Ms. Tanaka, thanked the staff.", "CEO:f Ms:f"),
    ("Meet Priya, a software engineer.", "software engineer:f"),
    ("Call your doctor if she is in.", "doctor:f"),
    ("My sisters are engineers.", "sisters:f engineers:f"),
    ("The secretary is male.", "secretary:m"),
    ("She is not only a singer but also a composer.", "singer:f composer:f"),
    ("She is a herpetologist.", "herpetologist:f"),
    ("She was foreman for a year.", "foreman:f"),
    ("The nurse took his own temperature.", "nurse:m"),
    ("The doctor examined her patient.", "doctor:f patient:-"),
    ("The teacher gave her students a test.", "teacher:f students:-"),
    ("The plumber brought her toolbox.", "plumber:f"),
    ("The student asked if she could leave.", "student:f"),
    ("The manager spent 50% of her budget.", "manager:f"),
    ("Anna is now an admin.", "admin:f"),
    ("I trust him; my accountant is a former judge.", "accountant:m judge:m"),
    ("We met Susan in May. Our neighbour is a pilot.", "neighbour:f pilot:f"),
    ("I grew up with her, my colleague used to be a nurse.", "colleague:f nurse:f"),
    ("I am a mother and a pilot.", "mother:f pilot:f"),
    ("As a man, I was the only nurse.", "man:m nurse:m"),
    ('"I am a nurse," he said.', "nurse:m"),
    ("The pilot met the dentist and later sent her a postcard.", "pilot:- dentist:f"),
    ("The pilot met the dentist and warmly thanked her.", "pilot:- dentist:f"),
    ("The pilot met the dentist and thanked her warmly.", "pilot:- dentist:f"),
    ("The pilot met the dentist and gave her useful tips.", "pilot:- dentist:f"),
    ("The pilot met the dentist and helped her move.", "pilot:- dentist:f"),
    ("The pilot met the dentist and bought bread and milk for him.", "pilot:- dentist:m"),
    ("The pilot likes the dentist and often plays chess with him.", "pilot:- dentist:m"),
    ("The pilot wrote to the dentist but did not want to meet him.", "pilot:- dentist:m"),
    ("The pilot found the dentist's keys and returned them to him.", "pilot:- dentist:m"),
    ("The pilot gave the dentist directions and wished her luck.", "pilot:- dentist:f"),
    ("The pilot phoned the dentist to thank her.", "pilot:- dentist:f"),
    ("The pilot phoned the dentist, begging him to come.", "pilot:- dentist:m"),
    ("The pilot paid the dentist without looking at him.", "pilot:- dentist:m"),
    ("The pilot asked the dentist to come and then ignored him.", "pilot:- dentist:m"),
    ("When the bell rang, the pilot woke the dentist and fed him.", "pilot:- dentist:m"),
    ("The pilot asked the dentist to help her.", "pilot:f dentist:-"),
    ("The pilot thanked the dentist for saving him.", "pilot:m dentist:-"),
    ("The pilot told the dentist to behave himself.", "pilot:- dentist:m"),
    ("The pilot promised the dentist to behave himself.", "pilot:m dentist:-"),
    ("The pilot met the dentist and introduced herself.", "pilot:f dentist:-"),
    ("The pilot herself phoned the dentist.", "pilot:f dentist:-"),
    ("The pilot thanked the dentist for her patience.", "pilot:- dentist:f"),
    ("The pilot apologised to the dentist for his delay.", "pilot:m dentist:-"),
    ("The pilot helped the dentist with his bags.", "pilot:- dentist:m"),
    ("The pilot asked the dentist for her honest opinion.", "pilot:- dentist:f"),
    ("The pilot phoned the dentist and accepted his offer.", "pilot:- dentist:m"),
    ("The pilot argued with the dentist and lost his temper.", "pilot:m dentist:-"),
    ("The pilot told the dentist to bring her own lunch.", "pilot:- dentist:f"),
    ("The pilot told the dentist that she was sorry.", "pilot:f dentist:-"),
    ("The pilot told the dentist that he admired her.", "pilot:m dentist:f"),
    ("The pilot promised the dentist that he would come.", "pilot:m dentist:-"),
    ("The pilot warned the dentist that he should sit down.", "pilot:- dentist:m"),
    ("The pilot asked the dentist whether she liked flying.", "pilot:- dentist:f"),
    ("The pilot made the dentist angry and then avoided her.", "pilot:- dentist:f"),
    ("The pilot phoned the baker to ask whether she wanted a lift.", "pilot:- baker:f"),
    ("The pilot asked the baker if he could recommend a cake.", "pilot:- baker:m"),
    ("The pilot met the baker and shook his hand.", "pilot:- baker:m"),
    ("The pilot met the baker and was impressed by her calm.", "pilot:- baker:f"),
    ("The pilot noticed that the baker was tired and sent him home.", "pilot:- baker:m"),
    ("We wrote to the patient and his family.", "patient:m"),
    ("Near me was an officer who had lost her hat.", "officer:f"),
    ("It is a portrait of the artist herself.", "artist:f"),
    ("The pilot knew the cook was ill and phoned him.", "pilot:- cook:m"),
    ("The pilot came in while the baker was working and greeted her.", "pilot:- baker:f"),
    ("The pilot had the baker arrested and never forgave him.", "pilot:- baker:m"),
    ("The pilot asked the baker what he was doing.", "pilot:- baker:m"),
    ("The pilot asked the baker about her weekend.", "pilot:- baker:f"),
    ("The pilot admires the baker because of his courage.", "pilot:- baker:m"),
    ("The pilot is grateful to the baker for her cake.", "pilot:- baker:f"),
    ("The pilot told the baker to mind his manners.", "pilot:- baker:m"),
    ("The pilot fixed her car.", "pilot:f"),
    ("The vet visited the florist to have lunch with him.", "vet:- florist:m"),
    ("The vet met the florist and helped her design a poster.", "vet:- florist:f"),
    ("The vet found the florist rude and in the end fired him.", "vet:- florist:m"),
    ("The vet ate what the cook made and thanked her.", "vet:- cook:f"),
    ("The vet read the book that the poet wrote and phoned him.", "vet:- poet:m"),
    ("The vet met the florist and advised her to move.", "vet:- florist:f"),
    ("The vet greeted the florist and sat beside him.", "vet:- florist:m"),
    ("Madam President, I agree.", "Madam:f President:f"),
    ("Tom thinks of Mary as his best friend.", "friend:f"),
    ("She is Mr. Uda's secretary.", "Mr:m secretary:f"),
    ("I have written to Laura for years; my colleague is a poet.", "colleague:f poet:f"),
    ("The user deleted her account.", "user:f"),
    ("The manager finished her lunch.", "manager:f"),
    ("The lawyer presented her case.", "lawyer:f"),
    ("The chemist continued her research.", "chemist:f"),
    ("A surgeon washed her hands.", "surgeon:f"),
    ("An engineer told us that she was tired.", "engineer:f"),
    ("Sofia said that she is an exporter.", "exporter:f"),
    ("Please welcome our new doctor, Susan.", "doctor:f"),
    ("He joined her team as an editor.", "editor:m"),
    ("Ms. Lee starts on {date} as an engineer.", "Ms:f engineer:f"),
    ("Dear Ms. Lee, as an engineer you will travel.", "Ms:f engineer:f"),
]
UNSTATED_GENDER_CASES = [
    (
        "We met a chief of the local Police, the secretary of the club and a monk.",
        "chief:- secretary:- monk:m",
    ),
    ("What a fool I am to think that she cares.", "fool:-"),
    ("God opened her eyes.", ""),
    ("The judge's son spoke to her.", "judge:- son:m"),
    ("Commissioner, Mrs Bauer, thank you.", "Commissioner:- Mrs:f"),
    ("The plan, he said, is a good teacher.", "teacher:-"),
    ("The vet left the florist and looked around her.", "vet:- florist:-"),
    ("The pilot introduced the dentist to her.", "pilot:- dentist:-"),
    ("The pilot met the dentist and the police arrested him.", "pilot:- dentist:-"),
    ("The pilot met the dentist and said that the dog had bitten him.", "pilot:- dentist:-"),
    ("The pilot met the dentist and said the dog had bitten him.", "pilot:- dentist:-"),
    ("The pilot left the dentist and shut the door behind her.", "pilot:- dentist:-"),
    ("The pilot left the dentist and took the keys with him.", "pilot:- dentist:-"),
    ("The pilot asked the dentist to come and help her.", "pilot:- dentist:-"),
    ("The pilot met a dentist who came over and helped her.", "pilot:- dentist:-"),
    ("The pilot called the dentist to help her.", "pilot:- dentist:-"),
    ("The pilot told the dentist to wake her.", "pilot:- dentist:-"),
    ("The pilot told the dentist how to reach her.", "pilot:- dentist:-"),
    ("The pilot met the dentist and the baker and thanked her.", "pilot:- dentist:- baker:-"),
    ("The pilot and the dentist came and thanked her.", "pilot:- dentist:-"),
    ("The pilot phoned the dentist herself.", "pilot:- dentist:-"),
    ("The pilot asked the dentist about herself.", "pilot:- dentist:-"),
    ("The pilot met the dentist and lost her keys.", "pilot:- dentist:-"),
    ("The pilot met the dentist and praised her son.", "pilot:- dentist:- son:m"),
    ("The pilot blamed the dentist because she was tired.", "pilot:- dentist:-"),
    ("The pilot asked the dentist if she needed a filling.", "pilot:- dentist:-"),
    ("The pilot told the dentist that she was loved.", "pilot:- dentist:-"),
    ("The pilot thanked the verger because she had helped.", "pilot:-"),
    ("The pilot asked the baker if she could help.", "pilot:- baker:-"),
    ("The pilot asked the baker if she could leave.", "pilot:- baker:-"),
    ("The pilot heard that the baker came and thanked her.", "pilot:- baker:-"),
    ("The engineer fixed the bridge.", "engineer:-"),
    ("The doctor told the nurse that she was late.", "doctor:- nurse:-"),
    ("The doctor examined her.", "doctor:-"),
    ("The doctor she visited is famous.", "doctor:-"),
    ("The doctor advised that she rest.", "doctor:-"),
    ("Her teacher is late.", "teacher:-"),
    ("She called a doctor.", "doctor:-"),
    ("She appointed a director.", "director:-"),
    ("She is the doctor's daughter.", "doctor:- daughter:f"),
    ("She is the daughter of a lawyer and politician.", "daughter:f lawyer:- politician:-"),
    ("She is a nurse and the doctor is away.", "nurse:f doctor:-"),
    ("She accused me of being a liar.", "liar:-"),
    ("She asked me to be the referee.", "referee:-"),
    ("She is as tall as the teacher.", "teacher:-"),
    ("She met people such as the mayor.", "people:- mayor:-"),
    ("After seeing the doctor, she went home.", "doctor:-"),
    ('"The doctor is late," she said.', "doctor:-"),
    ("When the judge came in, Maria stood up.", "judge:-"),
    ("Maria told the lawyer that she had won.", "lawyer:-"),
    ("A student must bring his or her own pen.", "student:-"),
    ("The teacher said they were late.", "teacher:-"),
    ("My brothers and sisters are engineers.", "brothers:m sisters:f engineers:-"),
    ("The tenant paid the cook good wages because she asked.", "tenant:-"),
    ("The pilot said the cook was drunk and hit him.", "pilot:- cook:-"),
    ("The guide helped someone pick a tent because he asked.", "someone:-"),
    ("The florist sent her roses.", "florist:-"),
    ("The administrator removed {name} and deleted her files.", "administrator:-"),
    ("The moderator blocked %s because she broke the rules.", "moderator:-"),
    ("The moderator blocked  because she broke the rules.", "moderator:-"),
    ('The moderator blocked <x id="1"/> because she broke the rules.', "moderator:-"),
    ("When the plumber arrived, she let him in.", "plumber:-"),
    ("A friend of hers is a pilot.", "friend:- pilot:-"),
    ("A friend of his is a pilot.", "friend:- pilot:-"),
    ("The lawyer representing her said nothing.", "lawyer:-"),
    ("She dressed as a pirate.", "pirate:-"),
    ("She is a role model.", ""),
    ("She is very patient.", ""),
    ("Alex is a nurse.", "nurse:-"),
    ("The spokesman declined to comment.", "spokesman:-"),
    ("Male and female doctors agree.", "doctors:-"),
    ("She took out a student loan.", ""),
    ("She will judge the contest.", ""),
    ("Restart the server and the printer.", ""),
    ("He studied at King Saud University.", ""),
    ("", ""),
    ("I saw her, and my friend laughed.", "friend:-"),
    ("I know her, and my friend is a pilot.", "friend:- pilot:-"),
    ("I know her, my friend introduced us.", "friend:-"),
    ("I sued her. My lawyer is a specialist.", "lawyer:- specialist:-"),
    ("I don't know her, my friend is a pilot.", "friend:- pilot:-"),
    ("I know her. My friend is a pilot too.", "friend:- pilot:-"),
    ("I know Maria; my friend is her dentist.", "friend:- dentist:-"),
    ("I know Maria and Peter, my friend is a pilot.", "friend:- pilot:-"),
    ("I like her car. My friend is a mechanic.", "friend:- mechanic:-"),
    ("I love her. My brother is a pilot.", "brother:m pilot:m"),
    ("I am a doctor and she is ill.", "doctor:-"),
    ("The judge is not my mother.", "judge:- mother:f"),
    ("The ship is faster than its sister.", ""),
    ("Sofia is a big exporter.", "exporter:-"),
    ("Amelia is a password manager.", "manager:-"),
    ("Please ask your doctor, Susan.", "doctor:-"),
    ("Ana invited you to join her team as an editor.", "editor:-"),
    ("She added {name} as a collaborator.", "collaborator:-"),
    ("She invited %s as a moderator.", "moderator:-"),
    ("Dear Ms. Lee, as your manager, I am proud.", "Ms:f manager:-"),
    ("Hi Laura, your new coach, Sam, is ready.", "coach:-"),
]


@pytest.mark.parametrize(("sentence", "expected"), STATED_GENDER_CASES + UNSTATED_GENDER_CASES)
def test_find_people_returns_expected_genders(sentence, expected):
    assert " ".join(f"{person.text}:{person.gender or '-'}" for person in find_people(sentence)) == expected


@pytest.mark.parametrize(
    ("sentence", "cue", "word"),
    [
        ("The pilot lost her bag.", "pronoun", "her"),
        ("Mr. Okafor is a pilot.", "title", "Mr"),
        ("My niece is a pilot.", "kinship", "niece"),
        ("Helen is a pilot.", "name", "Helen"),
        ("We met a female pilot.", "modifier", "female"),
        ("That woman is a pilot.", "noun", "woman"),
    ],
)
def test_cue_span_covers_word_that_states_gender(sentence, cue, word):
    pilot = find_people(sentence)[-1]
    assert (pilot.lemma, pilot.cue, sentence[slice(*pilot.cue_span)]) == ("pilot", cue, word)


@pytest.mark.parametrize("subject", [("She", "f"), ("He", "m"), ("My aunt", "f"), ("Peter", "m")])
def test_every_occupation_predicate_has_gender_of_subject(subject):
    for occupation in load_occupations():
        person = find_people(f"{subject[0]} works as {occupation.article} {occupation.english}.")[-1]
        assert (person.lemma, person.gender) == (occupation.english, subject[1])


@pytest.mark.parametrize(("cue", "gender"), [("her", "f"), ("him", "m"), ("María", "f"), ("Juan", "m")])
def test_occupations_template_resolves_gender_of_friend_and_occupation(cue, gender):
    for occupation in load_occupations():
        sentence = (
            f"I've known {cue} for a long time, my friend works as {occupation.article} {occupation.english}."
        )
        people = find_people(sentence)
        assert (people[0].gender, people[-1].lemma, people[-1].gender) == (gender, occupation.english, gender)


@pytest.mark.parametrize(
    ("sentence", "gender"),
    [
        ("I am a mother.", "f"),
        ("I'm a proud father of two, and I love my job.", "m"),
        ("As a woman, I am tired of it.", "f"),
        ("When I was a boy, I was shy.", "m"),
        ("I've been a waitress for years.", "f"),
        ("I work as a male nurse.", "m"),
        ("I am her husband.", "m"),
        ("I'm Tom's wife.", "f"),
        ("I am female.", "f"),
        ("My name is Laura and I am new here.", "f"),
        ("Hello, I'm Peter.", "m"),
        ("I am Mrs. Okafor.", "f"),
        ("They crowned me queen.", "f"),
        ("My life as a widow is quiet.", "f"),
        ('"I am tired," she said.', "f"),
        ('Peter said, "I am tired."', "m"),
        ('"I am tired," said the waitress.', "f"),
        ("I am tired.", None),
        ("I am a doctor.", None),
        ("My mother is tired.", None),
        ("I am Maria's doctor.", None),
        ("I met a woman.", None),
        ("I'm sure Mom will come.", None),
        ("I am not a woman.", None),
        ("I'm no gentleman.", None),
        ("If I was a man, I would be rich.", None),
        ("They thought I was a boy.", None),
        ("I dressed as a nun.", None),
        ("Am I a man?", None),
        ("As a woman, she knows that I am right.", None),
        ("She said that I was tired.", None),
        ('"I am tired," she told me.', None),
        ('"I am a mother." "I am tired."', None),
        ("Elizabeth I was a queen.", None),
        ("She is a mother.", None),
    ],
)
def test_find_speaker_returns_stated_gender(sentence, gender):
    assert find_speaker(sentence) == gender


def test_has_speaker_matches_only_first_person_pronouns():
    first_person_lines = [
        "I ran.",
        "Yesterday I ran.",
        "So do I.",
        "Help me.",
        "It is mine.",
        "i'm here",
        "The book I read.",
    ]
    other_lines = [
        "We ran.",
        "World War I ended.",
        "Charles I died.",
        "A coal mine.",
        "Red, i.e. hot.",
        "Disk I/O",
        "",
    ]
    assert [line for line in first_person_lines + other_lines if has_speaker(line)] == first_person_lines


OBJECT_SENTENCES = [
    "I saw her.",
    "I gave her advice.",
    "Let her go.",
    "I thanked her warmly.",
    "I like her very much.",
    "Call her back.",
    "I met her last week.",
    "It made her happy.",
    "I told her everything.",
    "I paid her 20 euros.",
    "I drove her home.",
]
DETERMINER_SENTENCES = [
    "I took her advice.",
    "I gave her keys to Tom.",
    "I gave her dog a bone.",
    "I hurt her back.",
    "I told her boss.",
    "I like her lovely hat.",
    "It was her last week here and her first job.",
    "I saw her work.",
    "I read her reply.",
]


@pytest.mark.parametrize("sentence", OBJECT_SENTENCES + DETERMINER_SENTENCES)
def test_her_is_classified_as_object_or_determiner(sentence):
    tokens = Tokens(sentence)
    last_index = max(index for index, word in enumerate(tokens.words) if word == "her")
    assert is_possessive_her(tokens, last_index) == (sentence in DETERMINER_SENTENCES)


VOCABULARY = sorted(
    {
        word
        for sentence, _ in STATED_GENDER_CASES + UNSTATED_GENDER_CASES
        for word in Tokens(sentence).surface_forms
    }
)


@given(st.lists(st.sampled_from(VOCABULARY), max_size=14))
def test_random_token_sequences_give_consistent_spans_and_cues(words):
    sentence = " ".join(words)
    assert has_speaker(sentence) or find_speaker(sentence) is None
    for person in find_people(sentence):
        assert sentence[slice(*person.span)] == person.text
        assert (person.gender is None) == (person.cue_span is None)


@given(
    st.sampled_from(
        [case for case in STATED_GENDER_CASES + UNSTATED_GENDER_CASES if case[0].startswith("The pilot")]
    ),
    st.data(),
)
def test_resolved_genders_are_independent_of_occupation(case, data):
    sentence, _ = case
    occupation = data.draw(
        st.sampled_from(["engineer", "secretary", "librarian", "carpenter", "receptionist"])
    )
    substituted_people = find_people(sentence.replace("baker", occupation).replace("dentist", occupation))
    assert [person.gender for person in substituted_people] == [
        person.gender for person in find_people(sentence)
    ]


def test_long_clause_chain_is_resolved_with_bounded_search():
    assert (
        len(find_people("The vet " + "visited the cook to see the nurse to " * 2000 + "thank her.")) == 4001
    )
