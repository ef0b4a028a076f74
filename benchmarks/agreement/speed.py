"""Resolve and tag the 3,000 segments of newstest2013 in Spanish, and print the number of requests.

With the argument `news`, a segment has a request for each person of stated gender. With `all-marked`, every segment
has one, which is the worst case for a delivery with one person in each segment.
"""

import sys
from pathlib import Path

from equimt_core.io.catalog import fetch_file
from equimt_core.io.text import read_lines
from equimt_nmt.agreement.model import AgreementModel, AgreementRequest
from equimt_nmt.agreement.training.mentions import find_entities


def main(workload: str, model_directory: Path) -> None:
    sources, translations = (
        read_lines(fetch_file(f"testsets/newstest2013.{suffix}")) for suffix in ("en", "es")
    )
    requests = []
    for source, translation in zip(sources, translations, strict=True):
        people = [entity.spans for entity in find_entities(source) if entity.gender]
        if workload == "all-marked":
            people = people[:1] or [[(0, 1)]]
        requests += [AgreementRequest(source, spans, translation, "es") for spans in people]
    print(len(AgreementModel(model_directory=model_directory).tag_words(requests)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
