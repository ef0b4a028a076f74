"""Assign each Spanish predicate to its subject, using the English source where the subject is dropped."""

import re
from bisect import bisect

from equimt_gender.english.mentions import Mention
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.lexicon import parse_word_set
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.appositions import MAX_TOKEN_DISTANCE, DescriptionAssigner
from equimt_gender.spanish.copulas import LinkingVerb, find_linking_verbs
from equimt_gender.spanish.morphology import (
    DEMONSTRATIVES,
    get_adjective_forms,
    is_participle,
    is_plural,
)
from equimt_gender.spanish.predicates import Predicate, parse_predicate
from equimt_gender.spanish.pronouns import assign_pronouns
from equimt_gender.spanish.sentence_pair import Bitext

_COMPLEMENTIZER_PRECEDERS = parse_word_set(
    "ya dado puesto así de para hasta sin mientras a siempre vez claro lo"
)
"""After these words, "que" is a conjunction and not a relative pronoun."""
_PREVERBAL_WORDS = es.DATIVE_CLITICS | es.HABER_FORMS | {"se", "no", "él", "ella", ""}
_ADVERBIAL_PATTERN = re.compile(r"(?:d?9|d9?t)?(?:pd?9?[9tw])*")
"""Matches dates and prepositional phrases, encoded with one `_get_word_class` letter per token."""


def analyze_bitext(source: SourceAnalysis, translation: str) -> Bitext:
    """Return the `Bitext` of `source` and `translation`, with noun phrases, pronouns and predicates assigned."""
    bitext = Bitext(source, translation)
    PredicateAssigner(bitext, assign_pronouns(bitext)).assign_predicates()
    return bitext


class PredicateAssigner:
    """Find the subject of each linking verb in `bitext`. `pronouns` has the resolved "él" and "ella" by token index."""

    def __init__(self, bitext: Bitext, pronouns: dict[int, Mention]) -> None:
        self._bitext, self._tokens, self._source = bitext, bitext.tokens, bitext.source
        self._linking_verbs = find_linking_verbs(self._tokens)
        self._descriptions = DescriptionAssigner(bitext, self._linking_verbs, pronouns)
        copulas = [
            linking_verb.verb_index
            for linking_verb in self._linking_verbs
            if linking_verb.kind in ("ser", "estar", "reflexive")
        ]
        self._copula_ordinals = {verb: rank for rank, verb in enumerate(copulas)}

    def assign_predicates(self) -> None:
        """Assign each predicate to its subject. A subject that may be inanimate needs another assigned word."""
        deferred = []
        for linking_verb in self._linking_verbs:
            predicate = parse_predicate(
                self._tokens, linking_verb, self._bitext.parse_noun_phrase, self._descriptions.name_indices
            )
            if predicate and (subject := self._find_subject(linking_verb, predicate)):
                if self._may_have_inanimate_subject(linking_verb, subject, predicate):
                    deferred.append((subject, predicate))
                else:
                    self._descriptions.assign_predicate(subject, predicate)
        assigned_person_ids = {
            assignment.mention.person_id for assignment in self._bitext.assignments.values()
        }
        for subject, predicate in deferred:
            if subject.person_id in assigned_person_ids:
                self._descriptions.assign_predicate(subject, predicate)

    def _may_have_inanimate_subject(
        self, linking_verb: LinkingVerb, subject: Mention, predicate: Predicate
    ) -> bool:
        """Return whether a first name may denote a product or a storm.

        That is the case in "Julia es rápido", but not in "Julia fue invitado".
        """
        if (
            predicate.is_personal
            or linking_verb.verb_person == "second_or_first_plural"
            or self._bitext.has_stated_gender(subject, predicate.agreeing_words)
        ):
            return False
        first_word = self._tokens.get_word(min(predicate.agreeing_words)) if predicate.agreeing_words else ""
        is_passive = subject.kind == "name" and is_participle(first_word)
        return not is_passive and self._source.has_only_weak_cues(subject)

    def _find_subject(self, linking_verb: LinkingVerb, predicate: Predicate) -> Mention | None:
        previous_index = self._find_preverbal_index(linking_verb)
        if self._is_first_person(linking_verb, previous_index):
            return self._bitext.find_speaker(linking_verb.verb_index)
        if linking_verb.verb_person == "second_or_first_plural":
            self._bitext.non_person_indices.update(predicate.agreeing_words)
            source_verb_index = self._align_verb(linking_verb)
            return None if source_verb_index is None else self._source.find_addressee(source_verb_index)
        if linking_verb.verb_person == "non_finite":
            return self._find_dropped_subject(linking_verb, predicate)
        subject = self._assign_demonstrative(linking_verb, previous_index, predicate)
        if subject := subject or self._find_overt_subject(previous_index):
            return subject
        if self._may_interrupt_clause(previous_index):
            return None
        if self._is_subject_dropped(previous_index):
            return self._find_dropped_subject(linking_verb, predicate)
        self._record_unresolved_predicate(linking_verb, predicate)
        return None

    def _find_preverbal_index(self, linking_verb: LinkingVerb) -> int:
        """Return the index of the token before `linking_verb` and its adverbs, including a clause-initial "solo"."""
        tokens = self._tokens
        index = es.skip_adverbs_backward(tokens, linking_verb.start_index - 1)
        return index - (
            tokens.get_word(index) == "solo" and tokens.get_previous_word(index) in (",", "y", "pero")
        )

    def _is_first_person(self, linking_verb: LinkingVerb, previous_index: int) -> bool:
        """Return whether the suffix of `linking_verb`, or an adjacent "yo", marks the first person singular."""
        if linking_verb.verb_person == "first_or_third_singular":
            return "yo" in (
                self._tokens.get_word(previous_index),
                self._tokens.get_next_word(linking_verb.verb_index),
            )
        return linking_verb.verb_person == "first_singular"

    def _find_overt_subject(self, index: int) -> Mention | None:
        """Return the person whose subject phrase ends at `index`, or is the antecedent of a relative pronoun there."""
        subjects = self._descriptions.subject_by_end
        if index in subjects:
            return subjects[index]
        is_relative = (
            self._tokens.get_word(index) in ("que", "quien")
            and index - 1 in self._descriptions.mention_by_end
        )
        return subjects.get(index - 1) if is_relative else None

    def _may_interrupt_clause(self, index: int) -> bool:
        """Return whether `index` ends an abbreviation or a parenthetical verb: "el suelo, dijo, está mojado"."""
        tokens = self._tokens
        return es.is_abbreviation_period(tokens, index) or (
            tokens.get_word(index) == "," and es.is_finite(tokens.get_previous_word(index))
        )

    def _record_unresolved_predicate(self, linking_verb: LinkingVerb, predicate: Predicate) -> None:
        """Record whether `predicate`, whose overt subject is no known person, may still describe one."""
        source_verb_index = self._align_verb(linking_verb)
        if source_verb_index is not None and self._source.find_subject(source_verb_index) is not None:
            self._bitext.unassigned_indices.update(dict.fromkeys(predicate.agreeing_words, False))
        elif not predicate.is_personal:
            self._bitext.non_person_indices.update(predicate.agreeing_words)

    def _assign_demonstrative(
        self, linking_verb: LinkingVerb, index: int, predicate: Predicate
    ) -> Mention | None:
        """Assign the subject of "esta es la detective" to the predicate's person, and return that person."""
        bitext, forms = self._bitext, DEMONSTRATIVES.get(self._tokens.get_word(index))
        if (
            forms is None
            or linking_verb.kind != "ser"
            or not es.is_clause_boundary(self._tokens.get_previous_word(index))
        ):
            return None
        subject = next(
            (
                bitext.aligned_mentions[token_index]
                for token_index in predicate.agreeing_words
                if token_index in bitext.aligned_mentions
            ),
            None,
        )
        if (
            subject
            and subject in bitext.phrases
            and subject.plural == is_plural(self._tokens.get_word(index))
        ):
            bitext.assign_words(subject, {index: forms})
            return subject
        return None

    def _find_dropped_subject(self, linking_verb: LinkingVerb, predicate: Predicate) -> Mention | None:
        bitext, subject = self._bitext, self._find_source_subject(linking_verb, predicate)
        # A bare infinitive may be impersonal: "estar cansado es normal".
        has_subject = (
            linking_verb.verb_person != "non_finite"
            or self._tokens.get_previous_word(linking_verb.start_index) == "por"
        )
        if subject is None and has_subject and bitext.non_person_indices.isdisjoint(predicate.agreeing_words):
            bitext.unassigned_indices.update(dict.fromkeys(predicate.agreeing_words, True))
        return subject

    def _is_subject_dropped(self, previous_index: int) -> bool:
        """Return whether the clause has no subject up to `previous_index`, the token before its verb."""
        tokens, start = self._tokens, previous_index
        if tokens.get_word(previous_index) == "que":
            return not self._has_inanimate_antecedent(previous_index)
        while previous_index - start < MAX_TOKEN_DISTANCE and not es.is_clause_boundary(
            tokens.get_word(start)
        ):
            start -= 1
        # "Durante la guerra fue", but not "en 1990 el libro fue".
        word_classes = "".join(map(_get_word_class, tokens.get_words(start + 1, previous_index + 1)))
        return _ADVERBIAL_PATTERN.fullmatch(word_classes) is not None

    def _has_inanimate_antecedent(self, que_index: int) -> bool:
        tokens, previous_word = self._tokens, self._tokens.get_previous_word(que_index)
        previous_index = que_index - 1 - (previous_word == ",")
        if (
            previous_index in self._descriptions.mention_by_end
            or (previous_index - 1 in self._descriptions.subject_by_end and _is_present_tense(previous_word))
            or es.is_finite(previous_word)
            or es.is_infinitive(previous_word)
            or es.is_gerund(previous_word)
        ):
            return False
        return previous_word == "," or not (
            previous_word in _COMPLEMENTIZER_PRECEDERS
            or tokens.get_previous_word(previous_index) in _PREVERBAL_WORDS
        )

    def _find_source_subject(self, linking_verb: LinkingVerb, predicate: Predicate) -> Mention | None:
        """Return the subject of the English verb that is aligned with `linking_verb`."""
        bitext, source = self._bitext, self._source
        if (source_verb_index := self._align_verb(linking_verb)) is not None:
            subject = source.find_addressee(source_verb_index) or source.find_subject(source_verb_index)
            previous_index = source.sentence.find_previous_non_adverb(source_verb_index)
            previous_word = source.tokens.get_word(previous_index)
            if subject is None and previous_word in ("it", "you", "this"):
                bitext.non_person_indices.update(predicate.agreeing_words)
            if (
                subject
                and previous_word == ","
                and not bitext.has_stated_gender(subject, predicate.agreeing_words)
            ):
                return None  # "the law, as he said, is modest"
        elif (
            predicate.is_personal
            and linking_verb.verb_person != "non_finite"
            and "que" not in self._tokens.get_previous_words(linking_verb.start_index, 3)
        ):
            source_index = round(bitext.word_alignment.estimate_source_index(linking_verb.verb_index))
            subject = source.find_preceding_subject(source_index)  # "she has a cold"
        else:
            return None
        if subject and subject.is_speaker:
            return (
                None
                if linking_verb.verb_person in ("third_singular", "third_plural")
                else bitext.find_speaker(linking_verb.verb_index)
            )
        return (
            None
            if bitext.follows_epicene_noun(linking_verb.start_index, predicate.agreeing_words)
            else subject
        )

    def _align_verb(self, linking_verb: LinkingVerb) -> int | None:
        """Return the index of the nearest English stative verb, unless one with another subject is about as near."""
        verb_indices, word_alignment = self._source.stative_verb_indices, self._bitext.word_alignment
        expected_index = word_alignment.estimate_source_index(linking_verb.verb_index)
        insertion_index = bisect(verb_indices, expected_index)
        candidates = sorted(
            (abs(verb_index - expected_index), verb_index)
            for verb_index in verb_indices[max(insertion_index - 2, 0) : insertion_index + 2]
        )
        if not candidates or candidates[0][0] > word_alignment.tolerance:
            return None
        if len(candidates) > 1 and candidates[1][0] - candidates[0][0] < 2:
            if (
                len(self._copula_ordinals) == len(verb_indices)
                and linking_verb.verb_index in self._copula_ordinals
            ):
                return verb_indices[self._copula_ordinals[linking_verb.verb_index]]
            if self._source.find_subject(candidates[0][1]) is not self._source.find_subject(candidates[1][1]):
                return None
        return candidates[0][1]


def _is_present_tense(word: str) -> bool:
    """Return whether `word`, between a subject and "que", is a present-tense verb: "la empleada declara que"."""
    return (
        word.endswith(("a", "e", "an", "en")) and es.is_open_class(word) and get_adjective_forms(word) is None
    )


def _get_word_class(word: str) -> str:
    """Return `d` for a determiner, `p` for a preposition, `9` for a number, `t` for a time noun, or else `w`."""
    if es.is_determiner(word):
        return "p" if word in ("al", "del") else "d"
    return (
        "p" if word in es.PREPOSITIONS else "9" if word.isdigit() else "t" if word in es.TIME_NOUNS else "w"
    )
