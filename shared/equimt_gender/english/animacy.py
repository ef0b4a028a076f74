"""Detect non-person referents of gendered words: a ship called "she", a product called "Clara"."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import CoreferenceCluster, Mention
from equimt_gender.english.syntax import MAX_TOKEN_DISTANCE, Sentence
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens

_ANIMALS = parse_word_set("""
    animal bear bird calf cat cub dog dolphin donkey eagle elephant fox goat gorilla horse kitten lion monkey
    parrot pet pony puppy rabbit sheep tiger whale wolf
""")
_VESSELS = parse_word_set("""
    barge battleship boat cruiser destroyer ferry freighter frigate galleon liner schooner ship sloop steamer
    submarine tanker trawler vessel warship yacht
""")
_VESSEL_PARTICIPLES = parse_word_set(
    "built decommissioned docked launched moored rebuilt refitted scrapped scuttled sunk torpedoed towed"
)
_INANIMATE_PARTICIPLES = _VESSEL_PARTICIPLES | parse_word_set("""
    acquired annexed bombed bought captured compiled completed composed configured conquered created deployed
    deprecated designed destroyed developed disabled discontinued discovered downgraded downloaded enabled
    established filmed founded implemented incorporated installed integrated introduced located occupied
    opened powered produced published recorded released renamed situated sold translated uninstalled updated
    upgraded used written
""")
_COUNTRIES = parse_word_set("""
    america argentina australia austria belgium brazil britain canada chile china colombia cuba denmark egypt
    england europe finland france germany greece holland hungary india iran iraq ireland italy japan korea mexico
    norway pakistan peru poland portugal prussia russia scotland spain sweden switzerland turkey ukraine venezuela
""")
_NON_PERSON_ANTECEDENTS = _ANIMALS | _VESSELS | _COUNTRIES
_COMPANY_OR_PRODUCT_NOUNS = parse_word_set("""
    carrier controller distributor employer exporter importer insurer lender manufacturer printer processor
    provider retailer server sponsor supplier vendor wholesaler
""")
_COMPANY_OR_PRODUCT_MODIFIERS = parse_word_set("""
    ai automated biggest code download file largest major package password task text virtual voice window
""")
"""Modifiers that give a person noun a non-person sense: "a major producer", "a password manager"."""
_ORGANIZATION_ROLES = en.AMBIGUOUS_PERSON_NOUNS | parse_word_set("""
    adviser advisor agent applicant assistant auditor beneficiary borrower brewer broadcaster broker builder buyer
    claimant competitor consultant contractor creator creditor customer dealer debtor defendant designer developer
    donor innovator investor jeweler jeweller landlord manager operator organiser organizer owner pioneer plaintiff
    producer promoter publisher purchaser seller shareholder specialist tenant trustee underwriter winner
""")
"""The nouns of the lexicon that are also predicated of a company or a product."""
_CLAUSE_CONNECTIVES = parse_word_set(", ; although and because but so though yet")
_HUMAN_MARKERS = parse_word_set("who whom born aged")
_PASSIVE_AUXILIARIES = parse_word_set("is was be been")
_WORK_VERB_FORMS = en.build_verb_forms("work")


def is_non_person_noun(tokens: Tokens, noun: Mention) -> bool:
    """Return whether `noun` in `tokens` usually denotes a place, a company or a product.

    This holds even if a first name is its subject.
    """
    if noun.kind != "noun" or tokens.get_previous_word(noun.start_index, 2) in _WORK_VERB_FORMS:
        return False  # "works as a distributor"
    modifiers = tokens.get_words(noun.start_index, noun.last_index)
    return noun.lemma in _COMPANY_OR_PRODUCT_NOUNS or not _COMPANY_OR_PRODUCT_MODIFIERS.isdisjoint(modifiers)


def may_be_organization(sentence: Sentence, cluster: CoreferenceCluster) -> bool:
    """Return whether `cluster` in `sentence`, whose only cue is a first name, may be a company.

    An example is "Charles Schwab is a broker".
    """
    names = [mention for mention in cluster.mentions if mention.kind == "name" and mention.gender]
    if not names or cluster.is_speaker:
        return False
    name = names[0]
    if sentence.is_vocative(name) or not _HUMAN_MARKERS.isdisjoint(sentence.get_words_after(name, 3)):
        return False
    nouns = [mention for mention in cluster.mentions if mention.kind == "noun"]
    if not nouns:
        return name.is_multiword and name in sentence.subjects
    return all(_may_describe_organization(sentence, noun, name) for noun in nouns)


def _may_describe_organization(sentence: Sentence, noun: Mention, name: Mention) -> bool:
    if noun.last_index < name.first_index:  # "the publisher John Wiley" and "our supplier, John Deere,"
        roles = _ORGANIZATION_ROLES if sentence.get_first_word(noun) == "the" else en.AMBIGUOUS_PERSON_NOUNS
        return noun.lemma in roles and name.is_multiword
    is_unmodified_indefinite = (
        noun.start_index == noun.first_index - 1
        and sentence.get_first_word(noun) in en.INDEFINITE_DETERMINERS
    )
    if not name.is_multiword and is_unmodified_indefinite and sentence.get_word_after(noun) != "of":
        return False  # "Anna is a designer"
    return noun.lemma in _ORGANIZATION_ROLES and sentence.get_word_before(noun) != "as"


def follows_non_person_subject(sentence: Sentence, pronoun: Mention) -> bool:
    """Return whether `pronoun` follows a subject of `sentence` that is a singular noun but not a person.

    An example is "The dragon roared because she was hungry".
    """
    if pronoun not in sentence.subjects or sentence.get_word_before(pronoun) not in _CLAUSE_CONNECTIVES:
        return False
    tokens = sentence.tokens
    start, _ = sentence.get_bounds(pronoun.first_index)
    if tokens.get_word(start) in ("if", "when"):
        start += 1
    if (
        tokens.get_word(start) not in en.DETERMINERS
        or tokens.get_word(start) in en.GENDERED_PRONOUNS
        or tokens.get_next_word(start).endswith("s")
    ):
        return False
    subject = sentence.mention_by_start.get(start)
    return subject is None or subject.is_speaker


def may_be_non_person(tokens: Tokens, mention: Mention) -> bool:
    """Return whether the pronoun or name `mention` in `tokens` may denote an animal, a ship, a country or a product."""
    if mention.kind == "noun":
        return False
    if mention.kind == "name":
        is_country = not mention.is_multiword and mention.lemma in _COUNTRIES
        return is_country or (mention.is_weak and _has_inanimate_predicate(tokens, mention))
    verb, participle = tokens.get_next_word(mention.first_index), tokens.get_next_word(mention.first_index, 2)
    if mention.lemma == "she" and verb in en.COPULAS and participle in _VESSEL_PARTICIPLES:
        return True
    start = max(mention.first_index - MAX_TOKEN_DISTANCE, 0)
    return not mention.is_speaker and any(
        word in _NON_PERSON_ANTECEDENTS and _is_topic(tokens, index, mention)
        for index, word in enumerate(tokens.get_words(start, mention.first_index), start)
    )


def _has_inanimate_predicate(tokens: Tokens, name: Mention) -> bool:
    """Return whether `name` is the subject of a passive verb that applies to inanimate subjects.

    This matches "Julia was first released in 2012", but not "Julia released a record".
    """
    following_words = tokens.get_next_words(name.last_index, 4)
    return not _PASSIVE_AUXILIARIES.isdisjoint(following_words[:2]) and not _INANIMATE_PARTICIPLES.isdisjoint(
        following_words
    )


def _is_topic(tokens: Tokens, index: int, pronoun: Mention) -> bool:
    """Return whether the noun at `index` is a topic, unlike in "on the ship" or "a dog trainer"."""
    word, next_word = tokens.get_word(index), tokens.get_next_word(index)
    if word not in _ANIMALS and en.GENDERED_PRONOUNS[pronoun.lemma] == "m":
        return False
    if next_word.isalpha() and next_word not in en.FUNCTION_WORDS and not en.may_be_verb(next_word):
        return False
    if word in _COUNTRIES:
        return tokens.get_previous_word(index) not in en.PREPOSITIONS
    start = next(
        (
            determiner_index
            for determiner_index in (index - 1, index - 2)
            if tokens.get_word(determiner_index) in en.DETERMINERS
        ),
        None,
    )
    return start is not None and tokens.get_previous_word(start) not in en.PREPOSITIONS
