"""Spanish masculine nouns that are also accepted for a female referent: "ella es médico"."""

from collections.abc import Iterable

from equimt_gender.lexicon import Span, parse_word_set, strip_accents

# Model-labelled. Most have a feminine form that also denotes a discipline or an object: música, cartera.
_ACCEPTED_NOUNS = parse_word_set(
    "arbitro capitan cartero critico fisico marino matematico medico musico perito politico quimico tecnico"
)


def is_accepted_for_woman(translation: str, masculine_spans: Iterable[Span]) -> bool:
    """Return whether all `masculine_spans` of `translation` are accepted nouns, with no article or adjective."""
    masculine_words = {strip_accents(translation[start:end].lower()) for start, end in masculine_spans}
    return bool(masculine_words) and masculine_words <= _ACCEPTED_NOUNS
