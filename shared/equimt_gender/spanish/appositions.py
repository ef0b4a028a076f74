"""Assign the coordinated roles and appositions after each person's phrase, and locate the phrases that are subjects."""

from bisect import bisect

from equimt_gender.english.mentions import Mention
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender, parse_word_set, strip_accents
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.copulas import LinkingVerb
from equimt_gender.spanish.morphology import (
    PERSONAL_ADJECTIVES,
    NounPhrase,
    get_adjective_forms,
    get_marked_gender,
    get_spanish_lexicon,
    parse_form_table,
    select_words_from,
)
from equimt_gender.spanish.predicates import Predicate, parse_adjective_list
from equimt_gender.spanish.sentence_pair import Bitext

MAX_TOKEN_DISTANCE = 30
_GREETINGS = parse_form_table("bienvenida/bienvenido estimada/estimado querida/querido apreciada/apreciado")
_BIOGRAPHICAL_PARTICIPLE_STEMS = parse_word_set(
    "conocid considerad formad especializad vinculad separad diplomad nombrad elegid"
)
"""Participles that also describe inanimate nouns, but rarely next to a person's name."""


class DescriptionAssigner:
    """Assign the descriptions of each person in `bitext`, and index the person phrases by position."""

    def __init__(
        self, bitext: Bitext, linking_verbs: list[LinkingVerb], pronouns: dict[int, Mention]
    ) -> None:
        """Index the person phrases of `bitext`, which has `linking_verbs`.

        `pronouns` has the mention of each resolved "él" and "ella", by token index.
        """
        self._bitext = bitext
        self._tokens = bitext.tokens
        self._source = bitext.source
        self._linking_verbs = linking_verbs
        self.mention_by_end: dict[int, Mention] = {}
        """The mention of each person phrase, by the index of its last token."""
        self.subject_by_end: dict[int, Mention] = {}
        """The mention of each clause-initial person phrase, by the index of the token before its verb."""
        name_phrases = self._align_names()
        self.name_indices = {
            index for _, phrase in name_phrases for index in range(phrase.start_index, phrase.last_index + 1)
        }
        for mention, phrase in (
            *(item for item in bitext.phrases.items() if item[1].agreeing_words),
            *name_phrases,
        ):
            self._process_phrase(mention, phrase)
        for index, mention in pronouns.items():
            self._process_phrase(
                mention, NounPhrase(index, index + (self._tokens.get_next_word(index) in ("mismo", "misma")))
            )
        self._assign_fronted_participle()

    def assign_predicate(self, subject: Mention, predicate: Predicate) -> None:
        """Assign `predicate`, and the roles that are coordinated with it, to `subject`."""
        bitext, gender = self._bitext, get_marked_gender(self._tokens, predicate.agreeing_words)
        has_stated_gender = bitext.has_stated_gender(subject, predicate.agreeing_words)
        if subject.plural != predicate.plural:
            return
        if (
            subject.plural
            and not has_stated_gender
            and self._source.tokens.get_previous_word(subject.start_index) in ("and", "or")
        ):
            return  # "hombres y mujeres eran considerados"
        bitext.assign_words(subject, predicate.agreeing_words, predicate.is_ambiguous)
        if any(index in bitext.aligned_mentions for index in predicate.agreeing_words):
            end = self._assign_coordinated_roles(subject, predicate.last_index, gender)
            self._assign_apposition(subject, self._skip_bare_complement(end), gender)

    def _align_names(self) -> list[tuple[Mention, NounPhrase]]:
        """Align each name with its nearest occurrence in the translation. Names are copied, apart from accents."""
        mentions_by_name: dict[str, list[Mention]] = {}
        for mention in self._source.mentions:
            if mention.kind == "name":
                last_word = strip_accents(self._source.tokens.get_word(mention.last_index))
                mentions_by_name.setdefault(last_word, []).append(mention)
        name_phrases = []
        for index, surface_form in enumerate(self._tokens.surface_forms) if mentions_by_name else ():
            if not surface_form[:1].isupper():
                continue
            homonyms = mentions_by_name.get(strip_accents(self._tokens.get_word(index)))
            if homonyms and (name := self._select_nearest_name(homonyms, index)):
                start = max(index - (name.last_index - name.first_index), 0)
                name_phrases.append((name, NounPhrase(start, index)))
        return name_phrases

    def _select_nearest_name(self, homonyms: list[Mention], index: int) -> Mention | None:
        """Return the only one of `homonyms`, or the nearest to the source position of the target token `index`."""
        if len(homonyms) == 1:
            return homonyms[0]
        nearby_mentions = self._bitext.find_nearby_mentions(index, MAX_TOKEN_DISTANCE)
        return next((mention for mention in nearby_mentions if mention in homonyms), None)

    def _process_phrase(self, mention: Mention, phrase: NounPhrase) -> None:
        """Assign the descriptions around `phrase` to `mention`, and index the phrase by its end."""
        tokens, end = self._tokens, phrase.last_index
        previous_index = es.skip_adverbs_backward(tokens, phrase.start_index - 1)
        previous_word = tokens.get_word(previous_index)
        if phrase.agreeing_words and (
            phrase.start_index < max(phrase.agreeing_words) or previous_word == "como"
        ):
            end = self._assign_coordinated_roles(
                mention, end, get_marked_gender(tokens, phrase.agreeing_words)
            )
        self._assign_greeting(
            mention, phrase.start_index - 1 - (tokens.get_previous_word(phrase.start_index) == ",")
        )
        end = self._skip_name(end)
        self.mention_by_end[end] = mention
        if self._is_embedded(phrase, previous_index):
            return
        is_subject = self._is_source_subject(mention)
        self._assign_apposition(mention, end, None if is_subject else mention.gender or "m")
        if self._starts_clause(previous_index, is_subject or mention.kind == "pronoun"):
            self._index_subject(mention, phrase, end)

    def _is_embedded(self, phrase: NounPhrase, previous_index: int) -> bool:
        """Return whether `phrase` is part of another: it follows "de", a contraction or an abbreviated title."""
        return (
            self._tokens.get_word(previous_index) == "de"
            or self._tokens.get_word(phrase.start_index) in ("al", "del")
            or es.is_abbreviation_period(self._tokens, previous_index)
        )

    def _is_source_subject(self, mention: Mention) -> bool:
        """Return whether `mention` starts a subject. "Mrs." and "Mrs. Ada Byron" have the same start index."""
        sentence = self._source.sentence
        return any(
            other in sentence.subjects and other.start_index == mention.start_index
            for other in sentence.get_mentions_between(mention.last_index, mention.last_index + 6)
        )

    def _starts_clause(self, previous_index: int, is_likely_subject: bool) -> bool:
        """Return whether the phrase after `previous_index` is clause-initial.

        Unless `is_likely_subject`, a comma or a conjunction is not sufficient evidence.
        """
        word = self._tokens.get_word(previous_index)
        if word in ("y", "e") and not self._follows_verb(previous_index):
            return False  # "el hijo de la jueza y escritora"
        return es.is_clause_boundary(word) and (is_likely_subject or word in es.CLAUSE_TERMINATORS)

    def _index_subject(self, mention: Mention, phrase: NounPhrase, end: int) -> None:
        """Record `mention` as the subject that ends at `end`, and at the end of each following complement."""
        while end - phrase.last_index < MAX_TOKEN_DISTANCE and not self._source.sentence.is_vocative(mention):
            self.subject_by_end.setdefault(end, mention)
            if self._tokens.get_word(end) == ")":
                self._assign_apposition(mention, end, None)
            if (complement_end := self._skip_complement(end)) == end:
                break
            end = complement_end

    def _assign_greeting(self, mention: Mention, index: int) -> None:
        """Assign the greeting of "¡Bienvenida, señora Ruiz!", but not the noun of "le doy la bienvenida, señor"."""
        forms = _GREETINGS.get(self._tokens.get_word(index))
        if forms and self._tokens.get_previous_word(index) in es.CLAUSE_TERMINATORS and not mention.plural:
            self._bitext.assign_words(mention, {index: forms})

    def _follows_verb(self, token_index: int) -> bool:
        verb_count = bisect(self._linking_verbs, (token_index,))
        follows_linking_verb = (
            verb_count > 0
            and token_index - self._linking_verbs[verb_count - 1].verb_index < MAX_TOKEN_DISTANCE
        )
        return follows_linking_verb or any(
            es.is_finite(word) or word in es.HABER_FORMS
            for word in self._tokens.get_previous_words(token_index, MAX_TOKEN_DISTANCE)
        )

    def _skip_name(self, end: int) -> int:
        """Return the last index of the name or placeholder after `end`: "la Sra. {lastName}"."""
        tokens, max_index = self._tokens, end + MAX_TOKEN_DISTANCE
        while end < max_index and (
            tokens.is_capitalized(end + 1) or es.is_abbreviation_period(tokens, end + 1)
        ):
            end += 1
        is_placeholder = tokens.get_next_word(end) == "{" and tokens.get_next_word(end, 3) == "}"
        return end + 3 if is_placeholder else end

    def _skip_complement(self, end: int) -> int:
        """Return the last index of the complement after `end`: "del hospital", "(1920-1990)" or "que vive aquí"."""
        next_word = self._tokens.get_next_word(end)
        if next_word in ("(", ","):
            return self._skip_parenthetical(end, ")" if next_word == "(" else ",")
        if next_word in es.PREPOSITIONS and self._tokens.get_word(end) != ",":
            return self._skip_prepositional_phrase(end)
        return self._skip_relative_clause(end) if next_word == "que" else end

    def _skip_parenthetical(self, end: int, closing_mark: str) -> int:
        """Return the index of the `closing_mark` of the parenthetical after `end`, or `end` if it is unclosed."""
        start = end + 2
        for index, word in enumerate(self._tokens.get_words(start, end + MAX_TOKEN_DISTANCE), start):
            if word == closing_mark:
                return index
            if closing_mark == "," and word in es.CLAUSE_TERMINATORS:
                break
        return end

    def _skip_prepositional_phrase(self, end: int) -> int:
        """Return the last index of the prepositional phrase after `end`, or `end` if it has no noun."""
        tokens, index = self._tokens, end + 2
        while es.is_determiner(tokens.get_word(index)):
            index += 1
        if not es.is_open_class(tokens.get_word(index)) or es.is_infinitive(tokens.get_word(index)):
            return end
        while (
            get_adjective_forms(word := tokens.get_next_word(index))
            and word not in es.ADJECTIVE_VERB_HOMOGRAPHS
        ):
            index += 1
        return self._skip_name(index)

    def _skip_relative_clause(self, end: int) -> int:
        """Return the last index of the relative clause after `end`. Of two uncoordinated verbs, the second ends it."""
        first_verb = bisect(self._linking_verbs, (end + 3,))
        for linking_verb in self._linking_verbs[first_verb : first_verb + 2]:
            last_index = es.skip_adverbs_backward(self._tokens, linking_verb.start_index - 1)
            if linking_verb.verb_person != "non_finite" and end + 1 < last_index < end + MAX_TOKEN_DISTANCE:
                has_boundary = any(
                    map(es.is_clause_boundary, self._tokens.get_words(end + 2, last_index + 1))
                )
                return end if has_boundary else last_index
        return end

    def _skip_bare_complement(self, end: int) -> int:
        """Return the last index of a non-person complement without an article after `end`: "de arte moderno"."""
        tokens, complement_noun = self._tokens, self._tokens.get_next_word(end, 2)
        if (
            tokens.get_next_word(end) in ("de", "en")
            and es.is_open_class(complement_noun)
            and not get_spanish_lexicon().find_noun(complement_noun)
        ):
            return end + 2 + (get_adjective_forms(tokens.get_next_word(end, 3)) is not None)
        return end

    def _assign_coordinated_roles(self, mention: Mention, end: int, gender: Gender | None) -> int:
        """Assign the further nouns under one article: "un escritor, profesor de arte y crítico".

        Return the last index.
        """
        tokens, max_index = self._tokens, end + MAX_TOKEN_DISTANCE
        while not mention.plural and end < max_index:
            separator_index = self._skip_bare_complement(end) + 1
            if tokens.get_word(separator_index) not in (",", "y", "e", "ni", "o"):
                break
            start = es.skip_adverbs_forward(
                tokens, separator_index + 1 + (tokens.get_next_word(separator_index) in ("y", "e"))
            )
            index = start + (tokens.get_word(start) in ("ex", "gran", "antiguo", "antigua"))
            phrase = self._bitext.parse_noun_phrase(index)
            if (
                not phrase
                or phrase.plural
                or not es.is_phrase_boundary(tokens.get_next_word(phrase.last_index))
            ):
                break
            may_be_inanimate = (
                index not in self._bitext.aligned_mentions
                and tokens.get_word(index) in LANGUAGE.ambiguous_person_nouns
            )
            if may_be_inanimate and (separator_index > end + 1 or tokens.get_word(separator_index) == ","):
                break  # "profesor de física y química"
            if {gender, get_marked_gender(tokens, phrase.agreeing_words)} == {"f", "m"}:
                break  # "señor Presidente, Comisaria"
            role_words = select_words_from(phrase.agreeing_words, start)
            self._bitext.assign_words(mention, role_words, phrase.is_ambiguous)
            end = phrase.last_index
        return end

    def _assign_apposition(self, mention: Mention, end: int, gender: Gender | None) -> None:
        """Assign the participle of "Ada Byron, nacida en Londres".

        If `gender` is not None, the participle must have it.
        """
        tokens = self._tokens
        if tokens.get_next_word(end) in (",", "("):
            predicate = self._parse_personal_participle(
                es.skip_adverbs_forward(tokens, end + 2 + (tokens.get_next_word(end, 2) == "("))
            )
            if (
                predicate
                and gender in (None, get_marked_gender(tokens, predicate.agreeing_words))
                and predicate.plural == mention.plural
            ):
                self._bitext.assign_words(mention, predicate.agreeing_words, predicate.is_ambiguous)

    def _assign_fronted_participle(self) -> None:
        """Assign the participle of "Nacida en Lugo, estudió derecho" to the first English subject."""
        if predicate := self._parse_personal_participle(es.skip_adverbs_forward(self._tokens, 0)):
            source_tokens = self._source.tokens
            first_subject = min(
                self._source.sentence.subjects, key=lambda mention: mention.start_index, default=None
            )
            if (
                first_subject
                and source_tokens.get_previous_word(first_subject.start_index) == ","
                and "'" not in source_tokens.get_words(first_subject.start_index, first_subject.last_index)
            ):
                self.assign_predicate(first_subject, predicate)

    def _parse_personal_participle(self, index: int) -> Predicate | None:
        word = self._tokens.get_word(index)
        if word not in es.ADJECTIVE_VERB_HOMOGRAPHS and (
            word in PERSONAL_ADJECTIVES or word[:-1] in _BIOGRAPHICAL_PARTICIPLE_STEMS
        ):
            predicate = parse_adjective_list(self._tokens, index, self._bitext.parse_noun_phrase)
            return predicate and predicate._replace(is_personal=True)
        return None
