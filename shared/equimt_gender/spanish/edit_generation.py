"""Convert word forms into text edits, preserving capitalisation and markup."""

from equimt_gender.edits import Edit, match_case
from equimt_gender.lexicon import Gender
from equimt_gender.spanish.morphology import AgreeingWords
from equimt_gender.tokens import Tokens


def generate_edits(text: str, tokens: Tokens, agreeing_words: AgreeingWords, gender: Gender) -> list[Edit]:
    """Return the edits of `text` that put the `agreeing_words` of its `tokens` into `gender`, in order."""
    changed_indices = {
        index for index, forms in agreeing_words.items() if forms.get_form(gender) != tokens.get_word(index)
    }
    if gender == "f" and all(agreeing_words[index].is_optional for index in changed_indices):
        return []
    edits = []
    for index in sorted(changed_indices):
        new_word = agreeing_words[index].get_form(gender)
        if new_word == "el" and tokens.get_previous_word(index) in ("a", "de"):
            edits += _contract_article(text, tokens, index)
        else:
            edits.append(Edit(tokens.spans[index], match_case(new_word, tokens.get_surface_form(index))))
    return edits


def _contract_article(text: str, tokens: Tokens, article_index: int) -> list[Edit]:
    """Return the edits that turn "a la" into "al". Markup between the two words is preserved."""
    (start, preposition_end), (article_start, end) = tokens.spans[article_index - 1 : article_index + 1]
    contraction = text[start:preposition_end] + (
        "L" if tokens.get_surface_form(article_index).isupper() else "l"
    )
    if text[preposition_end:article_start].isspace():
        return [Edit((start, end), contraction)]
    if text[end : end + 1] == " ":
        end += 1
    elif text[preposition_end] == " ":
        preposition_end += 1
    return [Edit((start, preposition_end), contraction), Edit((article_start, end), "")]
