"""Recognise and pluralize English third-person singular verbs, and disambiguate the contraction 's."""

import re

from equimt_gender.english import word_classes as en
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens

PLURAL_AUXILIARIES = {
    "is": "are",
    "was": "were",
    "has": "have",
    "does": "do",
    "isn": "aren",
    "wasn": "weren",
    "hasn": "haven",
    "doesn": "don",
}
ADVERBS = parse_word_set("""
    sometimes perhaps nevertheless nonetheless nowadays afterwards besides seldom maybe only alone somehow
    likewise rather further furthermore moreover otherwise indeed long much either neither so far hence kinda
    sure better best last yet himself herself overnight thereby
""")
UNAMBIGUOUS_VERBS = parse_word_set("""
    accept accuse achieve acknowledge add admire admit adopt adore advise afford agree allege allow announce
    appear apply appoint appreciate argue arrive ask assist assume attend avoid bake become begin behave
    believe belong blame borrow breathe bring build carry celebrate choose collect come compete complain
    compose conclude confess confirm consider contain continue contribute convince create decide declare
    defend define deliver deny depend describe deserve destroy develop die direct disagree disappear discover
    discuss distrust dominate eat emphasise enable encourage endorse engage enjoy enter establish examine
    exist expect explain explore fail feel find follow forget forgive get give go grow hate hear ignore
    imagine impress improve include inform insist inspire intend introduce invest invite involve join keep
    kill know learn lend let listen lose maintain make manage marry meet mention obey observe operate oppose
    organise oversee owe own participate pay perform persist possess prefer prepare pretend prevent promote
    propose protect prove provide publish pursue put react read realise realize recall receive recognise
    recognize recommend reflect refuse reject rely remain remember remind represent require reside resist
    respond retain retire reveal save say see seek seem sell send serve sing sit sleep solve speak specialise
    specialize spend spoil steal strive succeed suffer suggest survive take teach tell tend thank think
    threaten thrive translate try undergo understand wake want warn wear write
""")
"""The -s forms of these verbs are almost never plural nouns."""
LIKELY_VERBS = parse_word_set("""
    act answer beat break buy call care catch chair change check claim clean climb close coach cook cry cut
    dance dislike doubt draw dream dress drink drive earn edit enjoy exercise fall fear fight finish fix fly
    guess handle hang head help hide hit hold hope host hunt hurry jump kick kiss lack laugh lead leave lie
    lift like live look love mean miss move need nod note offer open paint pass pause pick plan play point
    practice practise pray produce promise pull push quit reach regret reply rest return ride rise roll run
    scream shake share shoot shout show sigh smell smile smoke snore sound speed stand stare start stay stop
    struggle study support suspect swear swim talk throw touch train travel treat trust turn use visit wait
    walk wash watch win wish wonder work worry yell
""")
_STEM_IN_E_PATTERN = re.compile(
    r"(?:^(?:d|l|t|v|unt|bel|underl|ret)ie|^(?:c?ache|tiptoe|canoe|hoe|shoe|toe))s$"
)
_ES_SUFFIX_PATTERN = re.compile(r"(?:ss|sh|ch|x|zz|tz|o|focus|bias|^bus|^gas)es$")

_INTRANSITIVE_PARTICIPLES = parse_word_set("""
    been got gotten had come become arrived left fallen grown lived worked died changed decided tried agreed
    failed managed promised refused begun started stopped learned learnt forgotten moved returned said eaten
    drunk slept spoken written won lost run flown swum sung stayed studied traveled travelled played waited
    wanted talked happened improved succeeded recovered disappeared escaped quit lied behaved suffered
""")
"""Participles that form a perfect even without an object."""
_STATIVE_PARTICIPLES = parse_word_set("""
    called named considered supposed allowed used tired married interested scared excited worried bored dressed
    pleased surprised engaged divorced retired related involved concerned determined convinced ashamed annoyed
    embarrassed disappointed satisfied confused depressed prepared qualified talented gifted experienced born
    addicted accustomed obsessed terrified frightened exhausted stressed crazed naked red wicked drunk lost
""")
_IRREGULAR_PARTICIPLES = parse_word_set("""
    gone done beaten bitten blown broken drawn driven forgiven hidden ridden risen shown stolen sworn thrown torn
    woken worn sat set shut
""")
_RELATIVE_OBJECTS = parse_word_set("what whatever all everything anything something nothing which")
_OBJECT_STARTERS = (en.DETERMINERS - {"every", "each", "this", "these"}) | parse_word_set(
    "me him us them you it himself herself something nothing everything anything many much several two three"
)


def is_preverbal_adverb(word: str) -> bool:
    """Return whether `word` is an adverb that may occur between a subject and its verb."""
    return word in ADVERBS or en.is_adverb(word)


def may_be_singular_verb(word: str) -> bool:
    """Return whether `word` has the form of a third-person singular verb."""
    if word in PLURAL_AUXILIARIES:
        return True
    ends_in_s = word.endswith("s") and not word.endswith(("ss", "ous")) and len(word) > 2
    return ends_in_s and word[0].isalpha() and word not in en.FUNCTION_WORDS and word not in ADVERBS


def is_unambiguous_verb(word: str) -> bool:
    """Return whether the -s form `word` is a verb and cannot be a plural noun."""
    return (
        word in PLURAL_AUXILIARIES
        or pluralize_verb(word) in UNAMBIGUOUS_VERBS
        or word.endswith(("ifies", "lizes", "nizes"))
    )


def pluralize_verb(verb: str) -> str:
    """Return the plural form of the third-person singular `verb`."""
    if verb in PLURAL_AUXILIARIES:
        return PLURAL_AUXILIARIES[verb]
    if _STEM_IN_E_PATTERN.search(verb):
        return verb[:-1]
    if verb.endswith("ies"):
        return verb[:-3] + "y"
    if verb == "quizzes":
        return "quiz"
    return verb[:-2] if _ES_SUFFIX_PATTERN.search(verb) else verb[:-1]


def is_object_start(word: str) -> bool:
    """Return whether `word` can be the first word of a direct object."""
    return word in _OBJECT_STARTERS or word.isdigit()


def _is_noun(word: str) -> bool:
    return word.isalpha() and not (word in en.FUNCTION_WORDS or is_preverbal_adverb(word) or en.is_verb(word))


def is_perfect_auxiliary(tokens: Tokens, subject_index: int, verb_index: int) -> bool:
    """Return whether the 's in `tokens` between `subject_index` and `verb_index` is "has" and not "is"."""
    word, next_word = tokens.get_word(verb_index), tokens.get_next_word(verb_index)
    if word in _STATIVE_PARTICIPLES:
        return _is_active_use(word, next_word)
    if word in _INTRANSITIVE_PARTICIPLES:
        return word == "been" or next_word != "by"
    if next_word == "by" or not _may_be_participle(word):
        return False
    if word == "gone":
        return next_word.isalpha() and next_word not in ("now", "and", "for", "but", "forever")
    return (
        _follows_fronted_object(tokens, subject_index)
        or is_object_start(next_word)
        or _is_noun(next_word)
        or next_word in ("up", "that", "this", "these")
        or not {"never", "just", "ever"}.isdisjoint(tokens.get_words(subject_index, verb_index))
    )


def _is_active_use(stative_participle: str, next_word: str) -> bool:
    """Return whether `stative_participle` is an active verb whose object starts with `next_word`.

    This matches "(she's) lost her keys" and "called me", but not "lost" or "called a hero".
    """
    if stative_participle == "called" and next_word in en.DETERMINERS:
        return False
    return stative_participle in ("lost", "drunk", "used", "called", "married", "scared") and is_object_start(
        next_word
    )


def _may_be_participle(word: str) -> bool:
    return word in _IRREGULAR_PARTICIPLES or (en.is_verb(word) and word not in en.FUNCTION_WORDS)


def _follows_fronted_object(tokens: Tokens, subject_index: int) -> bool:
    """Return whether the subject at `subject_index` follows its clause's fronted object.

    This matches "what she's done" and "all the work she's done".
    """
    previous_word = tokens.get_previous_word(subject_index)
    has_determiner = not en.DETERMINERS.isdisjoint(tokens.get_previous_words(subject_index, 3))
    return previous_word in _RELATIVE_OBJECTS or (has_determiner and _is_noun(previous_word))
