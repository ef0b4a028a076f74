"""Train word vectors with GloVe, GN-GloVe or word2vec."""
