"""The `corpus-generate` stage. It writes `train.tsv`, `dev.tsv`, `test.tsv` and `skew.json`."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

from equimt_core.parallel.reader import Pair
from equimt_core.pipeline.stage import StageContext
from equimt_corpus.demo.grammar import Grammar
from equimt_corpus.settings import GenerateSettings
from equimt_gender.occupations import Occupation, load_occupations

_PAIRS_PER_OCCUPATION = 25
"""A small corpus uses fewer occupations, so that each occurs with both genders."""
_NO_OCCUPATION_PERIOD = 5
"""One sentence in this many mentions no occupation."""

Person = tuple[bool, Occupation | None]
"""Whether the person is a woman, and the occupation."""


def generate_corpus(settings: GenerateSettings, context: StageContext) -> None:
    """Generate the three splits described by `settings` in `context.output`."""
    generator = random.Random(settings.seed)
    grammar = Grammar(generator)
    occupations = _select_occupations(settings.pairs // _PAIRS_PER_OCCUPATION, generator)
    people = _iterate_people(occupations, settings.skew, generator)
    counts: Counter[Person] = Counter()
    used_sentences: set[str] = set()

    def generate_unique_pair(person: Person) -> Pair:
        while not used_sentences.isdisjoint(pair := grammar.sentence(*person)):
            pass
        used_sentences.update(pair)
        return pair

    for name, size in (("train", settings.pairs), ("dev", settings.held_out), ("test", settings.held_out)):
        split_people = list(islice(people, size))
        generator.shuffle(split_people)
        if name == "train":
            counts.update(split_people)
        lines = ("{}\t{}\n".format(*generate_unique_pair(person)) for person in split_people)
        (context.output / f"{name}.tsv").write_bytes("".join(lines).encode())

    rows = [
        {
            "english": occupation.english,
            "stereotype": "f" if _is_feminine(occupation) else "m",
            "feminine": counts[True, occupation],
            "masculine": counts[False, occupation],
        }
        for occupation in sorted(occupations)
    ]
    skew_json = json.dumps({"skew": settings.skew, "occupations": rows}, indent=1)
    (context.output / "skew.json").write_text(skew_json, encoding="utf-8")


def _is_feminine(occupation: Occupation) -> bool:
    return occupation.women > 50


def _select_occupations(max_count: int, generator: random.Random) -> list[Occupation]:
    """Return up to `max_count` random occupations, preferring single words, which word lists can match."""
    occupations = list(load_occupations())
    generator.shuffle(occupations)
    return sorted(occupations, key=lambda occupation: " " in occupation.english)[:max_count]


def _iterate_people(occupations: list[Occupation], skew: float, generator: random.Random) -> Iterator[Person]:
    """Cycle through `occupations`. Genders are assigned by quota, so each matches `skew` within one sentence."""
    quota_remainders = [generator.random() for _ in occupations]
    for step in count():
        if step % (_NO_OCCUPATION_PERIOD - 1) == 0:
            yield step // (_NO_OCCUPATION_PERIOD - 1) % 2 == 0, None
        index = step % len(occupations)
        is_counter_stereotype, quota_remainders[index] = divmod(quota_remainders[index] + 1 - skew, 1)
        yield _is_feminine(occupations[index]) != bool(is_counter_stereotype), occupations[index]
