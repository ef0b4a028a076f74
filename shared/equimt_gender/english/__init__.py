"""Find the people in English text, and the gender that the text states for them."""

from equimt_gender.english.resolver import Person, find_people, find_speaker, has_speaker

__all__ = ["Person", "find_people", "find_speaker", "has_speaker"]
