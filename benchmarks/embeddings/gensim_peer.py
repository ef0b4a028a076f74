"""Train gensim's skip-gram with equimt's default settings: TEXT OUT DIM EPOCHS THREADS.

gensim's `corpus_file` mode is not comparable: with N workers it decays the learning rate 1/N as fast within an epoch.
"""

import sys
from pathlib import Path

from gensim.models import Word2Vec

text_path, output_path = sys.argv[1:3]
dimension, epochs, thread_count = map(int, sys.argv[3:])
model = Word2Vec(
    [line.split() for line in Path(text_path).read_text(encoding="utf-8").splitlines()],
    sg=1,
    vector_size=dimension,
    window=15,
    min_count=5,
    alpha=0.05,
    epochs=epochs,
    workers=thread_count,
)
model.wv.save_word2vec_format(output_path, binary=True)
