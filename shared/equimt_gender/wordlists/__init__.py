"""Word lists for debiasing and measuring word vectors."""

from equimt_gender.wordlists.packaged import LANGUAGES, RESOURCES, WordLists, load_word_lists

__all__ = ["LANGUAGES", "RESOURCES", "WordLists", "load_word_lists"]
