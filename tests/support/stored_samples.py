"""Extract the stored samples in tests/formats, which earlier versions wrote."""

import json
import tarfile

from support.processes import ROOT


def extract_sample(sample_name, output_directory):
    """Extract the sample `sample_name` into `output_directory`, and return its expected results."""
    with tarfile.open(ROOT / "tests" / "formats" / f"{sample_name}.tar.xz") as archive:
        archive.extractall(output_directory, filter="data")
    return json.loads((output_directory / "expected.json").read_bytes())
