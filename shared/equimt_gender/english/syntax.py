"""Shallow syntactic analysis for coreference: find subjects, and the subject of each verb."""

from bisect import bisect_left
from functools import cached_property

from equimt_gender.english import word_classes as en
from equimt_gender.english.her_disambiguation import is_possessive_her
from equimt_gender.english.mentions import Mention
from equimt_gender.tokens import VALUE_MARKER, Tokens, is_sentence_end

CLAUSE_TERMINATORS = frozenset(("", ".", "!", "?", ";", ":"))
QUOTES = frozenset('"“”«»')
MAX_TOKEN_DISTANCE = 60
"""The search limit of every rule, which keeps the time linear in the length of a line."""

_CLAUSE_OPENERS = CLAUSE_TERMINATORS | QUOTES | (en.SUBORDINATORS - en.PREPOSITIONS - {"that"})
_VERB_CHAIN_TOKENS = frozenset(("to", "'", "s", "t", "d", "ll", "m", "ve"))
_NEW_CLAUSE_PRONOUNS = frozenset(("i", "you", "we", "they", "it", "which", "that", "who", "whose", "whom"))
_OBJECT_PRONOUNS = frozenset(("me", "us", "you", "them", "it"))
_HUMAN_OBJECT_PRONOUNS = _OBJECT_PRONOUNS - {"it"}
_FINITE_AUXILIARIES = frozenset(("is", "was", "has", "had", "are", "were"))
CLAUSE_TAKING_VERBS = en.build_verb_forms(
    """
    add admit agree allege announce argue assume believe claim confirm decide discover explain fear hope insist
    learn mean note notice realise realize reckon remember report reveal say state suggest suspect think
    """,
    "admitted denied felt found heard knew know knows meant said saw thought wrote",
)
_DELIMITERS = CLAUSE_TERMINATORS | QUOTES | {","}
_MAIN_CLAUSE_OPENERS = (en.UNGENDERED_SUBJECTS - {"which"}) | {"he", "she", "please", "but"}
_NON_VOCATIVE_DETERMINERS = en.DETERMINERS - {"my"}
_ATTRIBUTIVE_PARTICIPLES = frozenset(("born", "known", "based", "named", "called"))
_MAX_NAME_LENGTH = 6
_IMPERATIVES = (en.BASE_FORM_VERBS - en.VERB_NOUN_HOMOGRAPHS - {"said", "cook"}) | {"don"}
_PLACEHOLDER_ENDS = frozenset(("}", "%", "$", VALUE_MARKER))
_COORDINATION_BOUNDARIES = CLAUSE_TERMINATORS | en.COORDINATORS | {","}


class Sentence:
    """The `tokens` and `mentions` of an English text, with queries about their grammatical functions."""

    def __init__(self, tokens: Tokens, mentions: list[Mention]) -> None:
        self.tokens = tokens
        self.words = tokens.words
        self.mentions = mentions
        self.mention_by_start = {mention.start_index: mention for mention in mentions}
        self.mention_by_end = {mention.last_index: mention for mention in mentions}
        self.first_mention = next((mention for mention in mentions if not mention.is_speaker), None)
        self.subjects = {mention for mention in mentions if self._is_subject(mention)}

    def get_first_word(self, mention: Mention) -> str:
        """Return the first word of the phrase of `mention`, which is its determiner if it has one."""
        return self.tokens.get_word(mention.start_index)

    def get_word_before(self, mention: Mention, distance: int = 1) -> str:
        """Return the word `distance` positions before the phrase of `mention`, or "" outside the text."""
        return self.tokens.get_previous_word(mention.start_index, distance)

    def get_word_after(self, mention: Mention, distance: int = 1) -> str:
        """Return the word `distance` positions after the head of `mention`, or "" outside the text."""
        return self.tokens.get_next_word(mention.last_index, distance)

    def get_words_before(self, mention: Mention, max_count: int) -> list[str]:
        """Return up to `max_count` words before the phrase of `mention`, in text order."""
        return self.tokens.get_previous_words(mention.start_index, max_count)

    def get_words_after(self, mention: Mention, max_count: int) -> list[str]:
        """Return up to `max_count` words after the head of `mention`."""
        return self.tokens.get_next_words(mention.last_index, max_count)

    def get_words_between(self, left: Mention, right: Mention) -> list[str]:
        """Return the words after the head of `left` and before the phrase of `right`."""
        return self.tokens.get_words(left.end_index, right.start_index)

    def get_governing_verb(self, mention: Mention) -> str:
        """Return the word whose object is `mention`, skipping a preposition: "spoke" in "spoke to the cook"."""
        return self.get_word_before(mention, 2 if self.is_prepositional_object(mention) else 1)

    def get_mention_before(self, mention: Mention, distance: int = 1) -> Mention | None:
        """Return the mention that ends `distance` tokens before the phrase of `mention`, if any."""
        return self.mention_by_end.get(mention.start_index - distance)

    def get_mention_after(self, mention: Mention, distance: int = 1) -> Mention | None:
        """Return the mention that starts `distance` tokens after the head of `mention`, if any."""
        return self.mention_by_start.get(mention.last_index + distance)

    def get_indices_before(self, index: int) -> range:
        """Return the indices of the tokens within `MAX_TOKEN_DISTANCE` before `index`, nearest first."""
        return range(index - 1, max(index - MAX_TOKEN_DISTANCE, -1), -1)

    def get_indices_after(self, index: int) -> range:
        """Return the indices of the tokens within `MAX_TOKEN_DISTANCE` after `index`, nearest first."""
        return range(index + 1, min(index + MAX_TOKEN_DISTANCE, self.tokens.count))

    def get_next_non_adverb(self, index: int) -> str:
        """Return the first word after `index` that is not an adverb."""
        return self.tokens.get_word(self.find_next_non_adverb(index))

    def get_mentions_between(self, start: int, end: int) -> list[Mention]:
        """Return the mentions whose last token is in the range from `start` up to `end`."""
        return [self.mention_by_end[index] for index in range(start, end) if index in self.mention_by_end]

    def get_bounds(self, index: int) -> tuple[int, int]:
        """Return the token range of the sentence around `index`, at most `MAX_TOKEN_DISTANCE` tokens to either side."""
        ends = self._sentence_ends
        position = bisect_left(ends, index)
        start = ends[position - 1] + 1 if position else 0
        end = ends[position] if position < len(ends) else self.tokens.count
        return max(start, index - MAX_TOKEN_DISTANCE), min(end, index + MAX_TOKEN_DISTANCE)

    @cached_property
    def _sentence_ends(self) -> list[int]:
        return [
            index
            for index, word in enumerate(self.words)
            if word in (".", "!", "?") and is_sentence_end(self.words, index)
        ]

    def is_vocative(self, mention: Mention) -> bool:
        """Return whether `mention` is a form of address: set off by a comma, and the subject of no verb."""
        tokens = self.tokens
        if mention.kind == "pronoun" or self.get_first_word(mention) in _NON_VOCATIVE_DETERMINERS:
            return False
        start, end = self._get_titled_range(mention)
        delimiters = {tokens.get_previous_word(start), tokens.get_word(end)}
        if (
            "," not in delimiters
            or not delimiters <= _DELIMITERS
            or tokens.get_next_word(end) in ("who", "whose")
        ):
            return False
        if self._opens_main_clause(end + 1):
            return True
        _, sentence_end = self.get_bounds(end)
        resumptions = (index for index in range(end, sentence_end) if tokens.get_word(index) in (",", ")"))
        return not any(
            self.is_followed_by_verb(index) and tokens.get_next_word(index, 2) not in _NEW_CLAUSE_PRONOUNS
            for index in resumptions
        )

    def _get_titled_range(self, mention: Mention) -> tuple[int, int]:
        """Return the token range of `mention`, extended over "Madam President" or "Mrs. Lee"."""
        tokens = self.tokens
        start, end = mention.start_index, mention.end_index
        if mention.lemma in en.COURTESY_TITLES:
            if tokens.get_word(end) == "." and mention.lemma in en.ABBREVIATED_TITLES:
                end += 1
            while (
                tokens.is_title_case(end) and tokens.get_word(end) != "i" and end - start < _MAX_NAME_LENGTH
            ):
                end += 1
        elif en.get_preceding_title(tokens, start):
            start -= 2 if tokens.get_previous_word(start) == "." else 1
        return start, end

    def _opens_main_clause(self, index: int) -> bool:
        """Return whether a subject pronoun, an imperative or an inverted question starts at `index`."""
        word = self.tokens.get_word(index)
        is_question = word in en.AUXILIARIES and self.tokens.get_next_word(index) in _NEW_CLAUSE_PRONOUNS
        return is_question or word in _MAIN_CLAUSE_OPENERS or word in _IMPERATIVES

    def find_previous_non_adverb(self, index: int) -> int:
        """Return the index of the last token before `index` that is not an adverb."""
        index -= 1
        while en.is_adverb(self.tokens.get_word(index)):
            index -= 1
        return index

    def find_next_non_adverb(self, index: int) -> int:
        """Return the index of the first token after `index` that is not an adverb."""
        index += 1
        while en.is_adverb(self.tokens.get_word(index)):
            index += 1
        return index

    def skip_parentheses(self, index: int) -> int:
        """Return the index before the matching "(" if the token at `index` is ")", or else `index`."""
        if self.tokens.get_word(index) != ")":
            return index
        return next(
            (
                opening_index - 1
                for opening_index in range(index, max(index - MAX_TOKEN_DISTANCE, 0), -1)
                if self.tokens.get_word(opening_index) == "("
            ),
            index,
        )

    def is_followed_by_verb(self, index: int) -> bool:
        """Return whether a finite verb follows `index`, and not a participle as in "a painter known for"."""
        tokens = self.tokens
        index = self.find_next_non_adverb(index)
        word = tokens.get_word(index)
        is_participle = tokens.get_next_word(index) == "by" or word in _ATTRIBUTIVE_PARTICIPLES
        return en.may_be_verb(word) and not (
            is_participle and tokens.get_next_word(index) not in en.DETERMINERS
        )

    def is_possessive(self, mention: Mention) -> bool:
        """Return whether `mention` is a possessive determiner or has the genitive clitic."""
        if mention.lemma == "her":
            return is_possessive_her(self.tokens, mention.last_index)
        if mention.kind == "pronoun":
            return mention.lemma in ("his", "my")
        # In "Ada's a judge", the clitic is a copula.
        return self.get_word_after(mention) == "'" and self.get_word_after(mention, 3) not in en.ARTICLES

    def is_object(self, pronoun: Mention) -> bool:
        """Return whether `pronoun` is the object form "her" or "him"."""
        return pronoun.lemma in ("her", "him") and not self.is_possessive(pronoun)

    def is_prepositional_object(self, mention: Mention) -> bool:
        """Return whether `mention` is the object of a preposition."""
        return self.get_word_before(mention) in en.PREPOSITIONS and mention not in self.subjects

    def _is_subject(self, mention: Mention) -> bool:
        if mention.kind == "pronoun":
            return mention.lemma in ("she", "he", "i")
        if self.is_possessive(mention):
            return False
        previous_index = self.find_previous_non_adverb(mention.start_index)
        word = self.tokens.get_word(previous_index)
        if word in _CLAUSE_OPENERS:
            return not self.is_vocative(mention)
        if word in en.PREPOSITIONS and word not in en.SUBORDINATORS:
            return False
        is_indefinite = self.get_first_word(mention) in en.INDEFINITE_DETERMINERS
        if not self.is_followed_by_verb(mention.last_index):
            is_topic = word == "," and mention is self.first_mention and not is_indefinite
            return is_topic and not self.is_vocative(mention)
        if self._takes_noun_object(previous_index):  # not "gave the cook orders"
            return self.get_next_non_adverb(mention.last_index) in en.FUNCTION_WORDS
        return word not in en.COPULAS and not (word == "as" and is_indefinite)

    def _takes_noun_object(self, index: int) -> bool:
        """Return whether the word at `index` is a verb whose object is a noun phrase, and not a clause."""
        word = self.tokens.get_word(index)
        if word in CLAUSE_TAKING_VERBS:
            return False
        follows_subject = self.find_previous_non_adverb(index) in self.mention_by_end and en.may_be_verb(word)
        return follows_subject or (en.is_verb(word) and word not in en.FUNCTION_WORDS)

    def find_subject(self, verb_index: int) -> Mention | None:
        """Return the mention that is the subject of the verb at `verb_index`, or None."""
        if self._is_speaker_comment(verb_index):
            return None
        index = self._skip_verb_chain(verb_index)
        first_verb_word = self.tokens.get_next_word(index)
        is_finite = first_verb_word != "to" and not first_verb_word.endswith("ing")
        index = self.skip_parentheses(index)
        word = self.tokens.get_word(index)
        if word == "who":
            return self._find_subject_of_relative_clause(index)
        if not is_finite and self._is_preposition_after_object(index):
            return self.mention_by_end.get(index - 1)
        if self._is_untracked_subject(index):
            return None
        mention = self.mention_by_end.get(index)
        if mention and not self.is_prepositional_object(mention):
            return mention
        if not is_finite:
            return self._find_nonfinite_subject(index)
        if word in _COORDINATION_BOUNDARIES or word.isdigit():
            return self.find_implicit_subject(index, may_be_fronted=word in CLAUSE_TERMINATORS)
        return None if word in en.FUNCTION_WORDS else self._find_subject_before_complement(index)

    def _skip_verb_chain(self, verb_index: int) -> int:
        """Return the index of the token before the chain of auxiliaries and verbs that ends at `verb_index`."""
        index = self.find_previous_non_adverb(verb_index)
        while index not in self.mention_by_end and self._is_in_verb_chain(index):
            index = self.find_previous_non_adverb(index)
        return index

    def _find_relative_antecedent(self, pronoun_index: int) -> Mention | None:
        """Return the mention that the relative pronoun at `pronoun_index` follows: "Ada (a judge), who"."""
        distance = 2 if self.tokens.get_previous_word(pronoun_index) == "," else 1
        return self.mention_by_end.get(self.skip_parentheses(pronoun_index - distance))

    def _find_subject_of_relative_clause(self, pronoun_index: int) -> Mention | None:
        """Like `_find_relative_antecedent`, but skip parentheses only before a comma."""
        if self.tokens.get_previous_word(pronoun_index) == ",":
            return self._find_relative_antecedent(pronoun_index)
        return self.mention_by_end.get(pronoun_index - 1)

    def _is_preposition_after_object(self, index: int) -> bool:
        """Return whether the token at `index` is a preposition directly after a person object.

        This matches the "of" of "accused him of being".
        """
        return self.tokens.get_word(index) in ("of", "from", "for") and (
            self.tokens.get_previous_word(index) in _OBJECT_PRONOUNS or index - 1 in self.mention_by_end
        )

    def _is_untracked_subject(self, index: int) -> bool:
        """Return whether the token at `index` stands for an understood subject that has no mention.

        This matches an object pronoun, a placeholder, and the "that" of "said that being late is".
        """
        word = self.tokens.get_word(index)
        precedes_gerund = word == "that" and self.tokens.get_next_word(index).endswith("ing")
        return word in _OBJECT_PRONOUNS or word in _PLACEHOLDER_ENDS or precedes_gerund

    def _find_nonfinite_subject(self, index: int) -> Mention | None:
        """Return the understood subject of the infinitive or gerund after `index`.

        Return None if an object pronoun may control it: "Ada invited me, last year, to be a judge".
        """
        subject = self.find_implicit_subject(index)
        if subject is None:
            return None
        end = index if index >= 0 else self.tokens.count  # at the start of the text, search all of it
        is_controlled = not _HUMAN_OBJECT_PRONOUNS.isdisjoint(self.tokens.get_words(subject.last_index, end))
        return None if is_controlled else subject

    def _find_subject_before_complement(self, end_index: int) -> Mention | None:
        """Return the subject whose prepositional complement ends at `end_index`: "the head of the school is"."""
        for index in range(end_index - 1, max(end_index - 6, -1), -1):
            mention = self.mention_by_end.get(index - 1)
            if self.tokens.get_word(index) in ("of", "at") and mention in self.subjects:
                return mention
        return None

    def _is_speaker_comment(self, verb_index: int) -> bool:
        """Return whether the verb at `verb_index` heads a parenthetical comment by the speaker.

        This matches "To be honest, she is right", but not "To be elected, she needs votes".
        """
        tokens = self.tokens
        complement_index = self.find_next_non_adverb(verb_index)
        is_infinitive = (
            tokens.get_previous_word(verb_index, 2) in _DELIMITERS
            and tokens.get_previous_word(verb_index) == "to"
        )
        complement = tokens.get_word(complement_index)
        return is_infinitive and not en.is_verb(complement) and complement not in en.DETERMINERS

    def _is_in_verb_chain(self, index: int) -> bool:
        """Return whether the token at `index` is part of a verb chain.

        This matches the tokens of "has been elected", "wants to become" and "went on to be".
        """
        word = self.tokens.get_word(index)
        if word in _VERB_CHAIN_TOKENS or en.is_verb(word):
            return True
        if self.tokens.get_next_word(index) == "to":
            return word in ("on", "up") or word.endswith(("ing", "wants", "hopes", "plans"))
        return False

    def find_implicit_subject(self, index: int, may_be_fronted: bool = True) -> Mention | None:
        """Return the understood subject of the subjectless phrase at `index`.

        It is the previous subject or, if there is none and `may_be_fronted` is true, the next one.
        """
        for previous_index in range(index, max(index - MAX_TOKEN_DISTANCE, -2), -1):
            word = self.tokens.get_word(previous_index)
            mention = self.mention_by_end.get(previous_index)
            if mention and mention in self.subjects and not self.is_parenthetical_subject(mention):
                return mention
            if previous_index < 0 or (
                word in (".", "!", "?") and not self.may_end_abbreviation(previous_index)
            ):
                return self._find_next_subject(index) if may_be_fronted else None
            if word == "who":
                antecedent = self._find_relative_antecedent(previous_index)
                return antecedent if antecedent in self.subjects else None
            if word in _NEW_CLAUSE_PRONOUNS or self._is_inanimate_subject_start(previous_index):
                return None
        return None

    def may_end_abbreviation(self, index: int) -> bool:
        """Return whether the punctuation mark at `index` follows a word as short as "Dr" or an initial."""
        return len(self.tokens.get_previous_word(index)) <= 3

    def _is_inanimate_subject_start(self, index: int) -> bool:
        """Return whether an inanimate subject starts at `index`.

        This matches the "your" of "Dear Ada, your request was received and is approved".
        """
        tokens = self.tokens
        is_clause_start = (
            tokens.get_previous_word(index) in _COORDINATION_BOUNDARIES
            or tokens.get_previous_word(index) in CLAUSE_TAKING_VERBS
        )
        if not is_clause_start or tokens.get_word(index) not in en.DETERMINERS:
            return False
        verb_index = next(
            (
                verb_index
                for verb_index in range(index + 2, index + 4)
                if tokens.get_word(verb_index) in _FINITE_AUXILIARIES
            ),
            None,
        )
        if verb_index is None or verb_index - 1 in self.mention_by_end:
            return False
        return (
            tokens.get_previous_word(verb_index).isalpha()
            and tokens.get_previous_word(verb_index) not in en.FUNCTION_WORDS
        )

    def is_parenthetical_subject(self, subject: Mention) -> bool:
        """Return whether `subject` is in a parenthetical reporting clause: "the stone, he said, is cut"."""
        verb, next_word = self.get_word_after(subject), self.get_word_after(subject, 2)
        return self.get_word_before(subject) == "," == next_word and verb in CLAUSE_TAKING_VERBS

    def _find_next_subject(self, index: int) -> Mention | None:
        for next_index in self.get_indices_after(index):
            mention = self.mention_by_end.get(next_index)
            if mention and mention in self.subjects:
                return mention if self._may_follow_fronted_phrase(mention) else None
            word = self.tokens.get_word(next_index)
            if word in CLAUSE_TERMINATORS or word in en.UNGENDERED_SUBJECTS or word in _FINITE_AUXILIARIES:
                break
        return None

    def _may_follow_fronted_phrase(self, subject: Mention) -> bool:
        """Return whether `subject` may directly follow a fronted phrase.

        This matches the subjects in "As a judge, Ada", "As a judge she" and "As a young judge Ada".
        """
        return (
            self.get_word_before(subject) == ","
            or (subject.kind == "pronoun" and not subject.is_speaker)
            or self.get_word_before(subject, 3) in en.INDEFINITE_DETERMINERS
        )
