"""Change the gender of a person in a Spanish translation."""
