"""Tests of rewriting English with gender-neutral pronouns and nouns."""

import re

import pytest
from benchmarks.augmentation.neutral import evaluate_on_winogender
from hypothesis import given
from hypothesis import strategies as st

from equimt_gender.english.neutral import neutralize

# [before/after] marks each change.
CASES = """
[She/They] [is/are] a doctor, and [he/they] [was/were] a nurse.
[He/They] [has/have] a dog but [doesn't/don't] walk it.
[She/They] [tries/try], [he/they] [lies/lie], [she/they] [watches/watch], [he/they] [goes/go], [she/they] [aches/ache].
[He/They] almost always [passes/pass] and [she/they] no longer [focuses/focus].
[She/They], however, [knows/know] best.
[He/They] [himself/themselves] [cooks/cook].
[He/They] can swim, and [she/they] will too.
[She's/They're] tired.
[She’s/They’ve] been ill.
[He's/They've] got two cars.
[He's/They've] never seen snow.
[He's/They've] sold the house.
[He's/They're] respected by everyone.
[She's/They're] called Ana.
[She's/They're] used to it.
[She's/They've] gone to Rome.
[He'll/They'll] say [she'd/they'd] left.
[Is/Are] [she/they] friends with you?
[Does/Do] [he/they] know what [she/they] [wants/want]?
Why [hasn't/haven't] [she/they] called?
How old [is/are] [he/they]?
[What's/What are] [he/they] doing?
[Where's/Where have] [she/they] been?
[He/They] [is/are] late, [isn't/aren't] [he/they]?
I like it, and so [does/do] [she/they].
The truth is [he/they] lied.
The problem is [she/they] [doesn't/don't] care.
What [he/they] [needs/need] is sleep.
It is [she/they] who [decides/decide].
[She/They] [sings/sing] and [dances/dance].
[He/They] [gets/get] up, [washes/wash] and then [leaves/leave].
[She/They] [was/were] born in Lima, studied law and now [lives/live] in Rome.
[She/They] [has/have] two children and [works/work] at home.
[He/They] [likes/like] cats and dogs.
[He/They] [writes/write] novels and plays.
[She/They] bought a car that is red and has four doors.
[He/They] [knows/know] a man who sings and dances.
Whether [she/they] [stays/stay] or [leaves/leave] is unclear.
[He/They] came in and the dog was happy and was fed.
Ana left when [she/they] [was/were] ten and lives in Rome.
The plan, [she/they] [says/say], is wrong.
The book that [he/they] wrote sells well and is cheap.
I gave [her/them] [his/their] book.
I saw [her/them] with [her/their] sister.
We saw [her/them] dancing at [her/their] wedding three years ago.
I met [her/them] three years ago and saw [her/their] painting.
They elected [her/them] president, but call [her/them] Ana.
Given [her/their] record, it took [her/them] two hours to make [her/their] bed.
I see [her/them] every day and follow [her/their] every word, but not [her/their] "plan".
A gift for [her/them] will be sent against [her/their] will.
I don't need [her/them] anymore, so tell [her/them] right away.
The book is [his/theirs], not [hers/theirs].
A friend of [his/theirs] told me.
It was against [his/their] will.
[His/Their] "plan" failed.
If a user calls, [he or she/they] [gets/get] [his or her/their] answer.
Ask [him/her/them] whether [s/he/they] [agrees/agree].
[He and she/They] are friends.
I met [him/them] and [her/their] mother.
[HE/THEY] [IS/ARE] HERE. [SHE'S/THEY'RE] NOT.
<b>[She/They]</b> [knows/know] <a href="his">it</a>.
The [chairman/chairperson] thanked two [policemen/police officers] and [an heiress/an heir].
[An alderman/A council member] met [a cameraman/a camera operator].
Chairman Mao met George Foreman and Her Majesty.
Mr. He thanked the shepherd at https://example.com/his/page for {her}.
Zheng He met his Holiness.
Look at all the work [he's/they've] done.
[She/They] rang and [her/their] son came and was glad.
[He/They] must go, which, at the least, means a delay.
If [she/they] [is/are] ill, and [plans/plan] to stay, Tom comes.
[He/They] [thinks/think] it is cold, isn't it?
My mother is a woman of few words.
""".strip().splitlines()


def expand_alternatives(case):
    return [re.sub(r"\[([^]]*)/([^]/]*)\]", group, case) for group in (r"\1", r"\2")]


@pytest.mark.parametrize("case", CASES)
def test_neutralize_gives_the_expected_text_and_is_idempotent(case):
    gendered, neutral = expand_alternatives(case)
    assert neutralize(gendered) == neutral
    assert neutralize(neutral) == neutral


WORDS = (
    "he she her his him hers is was has does n't 's and or , . ? ( ) / s who never sings cats a fireman What"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12), st.sampled_from([" ", "  "]))
def test_no_gendered_pronoun_remains_in_random_word_sequences(words, separator):
    assert not re.search(r"\b(s?he|her|his|him|hers|fireman)\b", neutralize(separator.join(words)))


@given(st.text().filter(lambda text: not re.search("(?i)h[ei]|m[ae]n|ss|wai", text)))
def test_text_without_gendered_words_is_unchanged(text):
    assert neutralize(text) == text


def test_word_error_rate_on_winogender_is_below_one_percent(data):
    result = evaluate_on_winogender(data)
    assert result["word error, %"] < 1 < result["word error of a copy, %"]
