"""A synthetic training text with known topics and gender associations."""

import numpy as np
import pytest

TOPIC_COUNT = 8


@pytest.fixture(scope="session")
def text_file(tmp_path_factory):
    """A text in which each line has one of eight topics. Topics 0-1 occur with "he", and 2-3 with "she"."""
    generator = np.random.default_rng(0)
    people = [["he", "man"]] * 2 + [["she", "woman"]] * 2 + [["he", "man", "she", "woman"]] * 4
    lines = []
    for topic in generator.integers(TOPIC_COUNT, size=12_000):
        # GloVe has no signal from pairs that never co-occur, so one word in nine has a random topic.
        words = zip(
            [topic] * 8 + [generator.integers(TOPIC_COUNT)], generator.integers(120, size=9), strict=True
        )
        lines.append(
            " ".join(
                [generator.choice(people[topic]), *(f"t{word_topic}w{word}" for word_topic, word in words)]
            )
        )
    path = tmp_path_factory.mktemp("text") / "text.txt"
    path.write_text("\n".join(lines) + "\n")
    return path
