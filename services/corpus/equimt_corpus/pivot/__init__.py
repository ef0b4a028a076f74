"""Cross-lingual pivoting (Webster and Pitler 2020): English pronouns label a Spanish gender classifier."""
