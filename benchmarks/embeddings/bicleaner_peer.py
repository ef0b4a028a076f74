"""Train bicleaner-ai-glove with equimt's default window, counts and learning rate: TEXT OUT DIM EPOCHS THREADS.

It fits only the upper triangle of the co-occurrence matrix, and saves a pickle where equimt writes text. Both
differences favour it. This script runs in its environment.
"""

import sys
from collections import Counter
from itertools import chain
from pathlib import Path

from glove import Corpus, Glove

text_path, output_path = sys.argv[1:3]
dimension, epochs, thread_count = map(int, sys.argv[3:])
with Path(text_path).open(encoding="utf-8") as file:
    lines = [line.split() for line in file]
counts = Counter(chain.from_iterable(lines))
corpus = Corpus()
corpus.fit(([word for word in line if counts[word] >= 5] for line in lines), window=15)
model = Glove(no_components=dimension, learning_rate=0.05, max_count=10, random_state=1)
model.fit(corpus.matrix, epochs=epochs, no_threads=thread_count)
model.add_dictionary(corpus.dictionary)
model.save(output_path)
