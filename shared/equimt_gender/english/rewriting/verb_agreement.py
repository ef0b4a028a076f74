"""Find the verbs that agree with "he" or "she", and inflect them for singular "they"."""

from dataclasses import dataclass

from equimt_gender.english import word_classes as en
from equimt_gender.english.rewriting import verb_inflection
from equimt_gender.english.rewriting.pronoun_forms import TokenChange
from equimt_gender.english.syntax import MAX_TOKEN_DISTANCE, QUOTES
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens

_QUESTION_WORDS = parse_word_set("what who where when why how which")
_INVERSION_TRIGGERS = _QUESTION_WORDS.union(
    en.COORDINATORS,
    parse_word_set("so neither as than only never rarely seldom hardly little sooner then nowhere"),
)
_FINITE_AUXILIARIES = parse_word_set("""
    is was has does did can cannot could will would should may might must isn wasn hasn doesn didn won couldn
    wouldn shouldn '
""")
_REPORTING_VERBS = parse_word_set("says asks replies thinks")
_DO_SUPPORT_VERBS = (verb_inflection.UNAMBIGUOUS_VERBS - {"come", "become"}) | parse_word_set(
    "do have like live look mean need"
)
_PARENTHETICAL_DELIMITERS = {",": ",", "(": ")", "—": "—", "–": "–", "-": "-", "[": "]"}
_CLAUSE_OPENERS = parse_word_set("whose whom") | _QUESTION_WORDS | (en.SUBORDINATORS - en.PREPOSITIONS)
_FOCUS_ADVERBS = parse_word_set("also even only not sometimes later best better much further")
_ABBREVIATIONS = en.ABBREVIATED_TITLES | {"st", "jr"}
_TWO_WORD_ADVERBS = parse_word_set(
    "no_longer of_course in_fact in_turn at_least at_last at_times at_once at_first kind_of sort_of for_one"
)
_SINGULAR_SUBJECT_PRONOUNS = parse_word_set("it this that he she")
_CONTRACTION_HOSTS = parse_word_set("it that there who what")
_MAX_PARENTHETICAL_LENGTH = 14


def pluralize_verbs(tokens: Tokens, subject_ranges: list[tuple[int, int]]) -> list[TokenChange]:
    """Return the changes that pluralize the verbs of each subject in `tokens`.

    `subject_ranges` are inclusive token ranges, such as that of "he or she".
    """
    agreement = _VerbAgreement(tokens)
    main_verbs = [
        (first_index, agreement.pluralize_main_verb(first_index, last_index))
        for first_index, last_index in subject_ranges
    ]
    for subject_index, verb_index in main_verbs:
        if verb_index is not None:
            agreement.pluralize_coordinated_verbs(subject_index, verb_index)
    return list(agreement.changes.values())


@dataclass
class _CoordinationState:
    """The state of the search for the verbs that are coordinated with one main verb."""

    subject_index: int
    is_embedded: bool
    """Whether the subject is that of a subordinate clause."""
    is_present_tense: bool
    in_inner_clause: bool = False
    inner_clause_has_verb: bool = False
    """Once an inner clause has a verb, the next verb agrees with the inner subject."""


class _VerbAgreement:
    """Collect the verb changes of one line in `changes`, by token index."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.changes: dict[int, TokenChange] = {}

    def pluralize_main_verb(self, first_index: int, last_index: int) -> int | None:
        """Pluralize the verb of the subject from `first_index` to `last_index`.

        Return the index of the verb if coordinated verbs may follow it, or else None.
        """
        tokens = self.tokens
        if tokens.get_next_words(last_index, 2) == ["'", "s"]:
            is_perfect = verb_inflection.is_perfect_auxiliary(
                tokens, first_index, self._skip_adverbs(last_index + 3)
            )
            self.changes[last_index + 2] = TokenChange(
                last_index + 2, last_index + 2, "ve" if is_perfect else "re"
            )
            return last_index + 2
        verb_index = self._skip_adverbs(last_index + 1)
        if self._pluralize_inverted_verb(first_index, verb_index):
            return None
        if tokens.get_word(verb_index) in _PARENTHETICAL_DELIMITERS:
            verb_index = self._skip_parenthetical(verb_index)
        elif tokens.get_word(verb_index) == "who":
            verb_index = self._skip_adverbs(verb_index + 1)
        if tokens.get_word(verb_index) in en.COORDINATORS or not (
            tokens.get_word(verb_index)[:1].isalpha() or tokens.get_word(verb_index) == "'"
        ):
            return None
        self._pluralize_token(verb_index)
        # "the plan, she says, is"
        is_parenthetical = (
            tokens.get_previous_word(first_index) in _PARENTHETICAL_DELIMITERS
            and tokens.get_next_word(verb_index) in _PARENTHETICAL_DELIMITERS
        )
        return None if is_parenthetical else verb_index

    def pluralize_coordinated_verbs(self, subject_index: int, verb_index: int) -> None:
        """Pluralize the later verbs of the subject at `subject_index`: "he was born in Lima and now lives in Rome"."""
        is_present_tense = verb_index in self.changes and not self.tokens.get_word(verb_index).startswith(
            "was"
        )
        state = _CoordinationState(subject_index, self._is_embedded_subject(subject_index), is_present_tense)
        for index in range(verb_index + 1, verb_index + MAX_TOKEN_DISTANCE):
            if self._is_sentence_end(index):
                return
            word = self.tokens.get_word(index)
            is_connective = word in en.COORDINATORS or word in (",", "then")
            process_token = self._process_connective if is_connective else self._track_inner_clause
            if not process_token(index, state):
                return

    def _is_embedded_subject(self, subject_index: int) -> bool:
        previous_word = self.tokens.get_previous_word(subject_index)
        opens_main_clause = previous_word in en.COORDINATORS or (
            verb_inflection.is_preverbal_adverb(previous_word) and previous_word not in en.SUBORDINATORS
        )
        return previous_word.isalpha() and not opens_main_clause

    def _process_connective(self, index: int, state: _CoordinationState) -> bool:
        """Pluralize any coordinated verb after the connective at `index`. Return whether the search continues."""
        tokens = self.tokens
        is_comma, next_index = tokens.get_word(index) == ",", self._skip_adverbs(index + 1)
        if is_comma and tokens.get_word(next_index) in en.COORDINATORS:
            state.in_inner_clause = state.inner_clause_has_verb = False
            return not state.is_embedded or self._is_sentence_end(state.subject_index - 2)
        if is_comma and (state.is_embedded or state.in_inner_clause):
            return not state.is_embedded
        if state.inner_clause_has_verb or not self._is_coordinated_verb(index, next_index):
            return is_comma or not self._is_new_subject(next_index)
        if (
            state.is_embedded
            and not state.is_present_tense
            and not tokens.get_word(next_index).startswith("was")
        ):
            return False  # "Ana left when she was ten and lives in Rome"
        self._pluralize_token(next_index)
        return True

    def _track_inner_clause(self, index: int, state: _CoordinationState) -> bool:
        """Update `state` for the word at `index`. Return False if it is the main verb of another subject."""
        word = self.tokens.get_word(index)
        if index in self.changes or word in ("i", "you", "we", "they"):
            state.in_inner_clause = False
        elif word in _CLAUSE_OPENERS or (word == "it" and en.may_be_verb(self.tokens.get_next_word(index))):
            state.in_inner_clause = True
        elif not state.in_inner_clause:
            return not self._is_verb_of_other_subject(index)
        elif self._is_verb_of_other_subject(index) or (not state.is_present_tense and en.is_verb(word)):
            state.inner_clause_has_verb = True
        return True

    def _pluralize_token(self, index: int) -> None:
        if verb_inflection.may_be_singular_verb(self.tokens.get_word(index)):
            self.changes[index] = TokenChange(
                index, index, verb_inflection.pluralize_verb(self.tokens.get_word(index))
            )

    def _skip_adverbs(self, index: int) -> int:
        tokens = self.tokens
        while True:
            if f"{tokens.get_word(index)}_{tokens.get_next_word(index)}" in _TWO_WORD_ADVERBS:
                index += 2
            elif verb_inflection.is_preverbal_adverb(tokens.get_word(index)):
                index += 1
            else:
                return index

    def _skip_parenthetical(self, opening_index: int) -> int:
        """Return the index after the parenthetical in "she, however, knows" or "he, who is old, sleeps"."""
        tokens = self.tokens
        for index in range(opening_index + 1, opening_index + _MAX_PARENTHETICAL_LENGTH):
            if self._is_sentence_end(index):
                break
            if tokens.get_word(index) == _PARENTHETICAL_DELIMITERS[tokens.get_word(opening_index)]:
                if tokens.get_next_word(opening_index) == "who":
                    self._pluralize_token(self._skip_adverbs(opening_index + 2))
                return self._skip_adverbs(index + 1)
        return opening_index

    def _pluralize_inverted_verb(self, subject_index: int, next_index: int) -> bool:
        """Pluralize the verb of "is she?" or "so does he", but not of "the truth is he lied". Return whether it did."""
        is_negated = self.tokens.get_previous_words(subject_index, 2) == ["'", "t"]
        verb_index = subject_index - (3 if is_negated else 1)
        next_word = self.tokens.get_word(next_index)
        if next_word in _FINITE_AUXILIARIES and next_word not in ("will", "won"):
            return False
        if self._is_contraction_of_question_word(verb_index):
            plural_form = self._expand_contraction(subject_index, next_index)
            self.changes[verb_index] = TokenChange(verb_index - 1, verb_index, f" {plural_form}")
            return True
        is_inverted = self._is_inverted_verb(verb_index, subject_index, next_word)
        if is_inverted:
            self._pluralize_token(verb_index)
        return is_inverted

    def _is_contraction_of_question_word(self, index: int) -> bool:
        """Return whether the token at `index` is a verb contracted with a question word.

        This matches the "s" of "what's".
        """
        tokens = self.tokens
        return (
            tokens.get_word(index) == "s"
            and tokens.get_previous_word(index) == "'"
            and tokens.get_previous_word(index, 2) in _QUESTION_WORDS
        )

    def _expand_contraction(self, subject_index: int, next_index: int) -> str:
        """Return the plural auxiliary for the 's of "what's he done", "what's he want" or "where's he going"."""
        next_word = self.tokens.get_word(next_index)
        if next_word in ("done", "gone") or verb_inflection.is_perfect_auxiliary(
            self.tokens, subject_index, next_index
        ):
            return "have"
        return "do" if next_word in _DO_SUPPORT_VERBS else "are"

    def _is_inverted_verb(self, verb_index: int, subject_index: int, next_word: str) -> bool:
        """Return whether the word at `verb_index` is the verb of the subject that follows it."""
        verb, previous_word = self.tokens.get_word(verb_index), self.tokens.get_previous_word(verb_index)
        if verb in _REPORTING_VERBS:
            return (previous_word == "," or previous_word in QUOTES) and not next_word.isalpha()
        if verb not in verb_inflection.PLURAL_AUXILIARIES or previous_word in _SINGULAR_SUBJECT_PRONOUNS:
            return False
        if (
            previous_word in _INVERSION_TRIGGERS
            or not previous_word.isalnum()
            or self._is_in_question(subject_index)
        ):
            return True
        # "at no time has she been told"
        return next_word == "been" or not en.may_be_verb(next_word) or verb.startswith("does")

    def _is_sentence_end(self, index: int) -> bool:
        tokens = self.tokens
        if tokens.get_word(index) == ".":  # not "Dr.", an initial or "3.5"
            return (
                len(tokens.get_previous_word(index)) > 1
                and tokens.get_previous_word(index) not in _ABBREVIATIONS
                and not tokens.get_next_word(index).isdigit()
            )
        return tokens.get_word(index) in ("", "!", "?", ";", ":")

    def _is_in_question(self, index: int) -> bool:
        end = next(filter(self._is_sentence_end, range(index, index + MAX_TOKEN_DISTANCE)), index)
        return self.tokens.get_word(end) == "?"

    def _is_new_subject(self, index: int) -> bool:
        """Return whether a new subject starts at `index`, as after the "and" of "she rang and her son came"."""
        tokens = self.tokens
        if tokens.get_word(index) in ("it", "there", "this", "that"):
            return True
        if tokens.get_word(index) not in en.DETERMINERS and not (
            tokens.is_title_case(index) and tokens.get_word(index) not in ("he", "she")
        ):
            return False
        for word in tokens.get_words(index + 1 + (tokens.get_word(index) in en.DETERMINERS), index + 4):
            if en.is_verb(word) or word in en.FUNCTION_WORDS or not word.isalpha():
                return en.is_verb(word)
        return False

    def _is_verb_of_other_subject(self, index: int) -> bool:
        tokens = self.tokens
        if tokens.get_word(index) == "s":
            return (
                tokens.get_previous_word(index) == "'"
                and tokens.get_previous_word(index, 2) in _CONTRACTION_HOSTS
            )
        if not verb_inflection.may_be_singular_verb(tokens.get_word(index)):
            return False
        return verb_inflection.is_unambiguous_verb(tokens.get_word(index)) or tokens.get_previous_word(
            index
        ) in ("who", "which", "it")

    def _is_coordinated_verb(self, connective_index: int, index: int) -> bool:
        """Return whether the -s word at `index`, after "and" or a comma, is a verb and not a plural noun."""
        tokens = self.tokens
        connective, word, next_word = (
            tokens.get_word(connective_index),
            tokens.get_word(index),
            tokens.get_next_word(index),
        )
        if (
            not verb_inflection.may_be_singular_verb(word)
            or tokens.is_title_case(index)
            or index in self.changes
        ):
            return False
        if verb_inflection.is_unambiguous_verb(word):
            return not (connective == "," and self._starts_tag_or_attribution(index))
        if next_word in en.AUXILIARIES or next_word in ("is", "was", "of"):
            return connective == "or" and connective_index - 1 in self.changes  # "if she stays or leaves is"
        if verb_inflection.is_object_start(next_word) or connective == "then":
            return True
        return self._is_coordinated_intransitive_verb(connective_index, index)

    def _starts_tag_or_attribution(self, index: int) -> bool:
        """Return whether the verb at `index` starts a tag question or a speech attribution.

        This matches the verbs of ", isn't it?" and ", says Ada".
        """
        tokens = self.tokens
        is_tag_question = "it" in tokens.get_next_words(index, 3) and self._is_in_question(index)
        return is_tag_question or (
            tokens.get_word(index) in _REPORTING_VERBS and tokens.is_title_case(index + 1)
        )

    def _is_coordinated_intransitive_verb(self, connective_index: int, index: int) -> bool:
        """Return whether the -s word at `index`, which has no object and may also be a noun, is a verb."""
        tokens = self.tokens
        previous_conjunct = tokens.get_previous_word(connective_index)
        follows_verb, follows_adverb = connective_index - 1 in self.changes, index > connective_index + 1
        if verb_inflection.pluralize_verb(tokens.get_word(index)) not in verb_inflection.LIKELY_VERBS:
            return (follows_adverb and tokens.get_previous_word(index) not in _FOCUS_ADVERBS) or (
                follows_verb and previous_conjunct not in verb_inflection.PLURAL_AUXILIARIES
            )
        ends_list_of_nouns = (
            verb_inflection.may_be_singular_verb(previous_conjunct)
            and not follows_verb
            and not tokens.get_next_word(index).isalpha()
        )
        return follows_adverb or not ends_list_of_nouns
