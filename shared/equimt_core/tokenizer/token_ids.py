"""Write one language of an encoded corpus: token IDs in `STEM.npy`, offsets in `STEM.offsets.npy`."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike


@contextmanager
def open_token_id_writer(stem: Path) -> Iterator[Callable[[ArrayLike, ArrayLike], None]]:
    """Yield a function that streams sentences to the files of `stem`.

    It takes the concatenated token IDs, [tokens], and the sentence lengths, [sentences].
    """
    offsets = array("q", [0])
    with Path(f"{stem}.npy").open("wb") as file:

        def write_header() -> None:
            header = {"descr": "<i4", "fortran_order": False, "shape": (offsets[-1],)}
            np.lib.format.write_array_header_1_0(file, header)

        def write_sentences(token_ids: ArrayLike, lengths: ArrayLike) -> None:
            file.write(np.asarray(token_ids, "<i4").tobytes())
            offsets.frombytes((offsets[-1] + np.cumsum(lengths, dtype=np.int64)).tobytes())

        write_header()
        yield write_sentences
        file.seek(0)
        write_header()  # NumPy pads the header, so a larger shape fits in place
    np.save(f"{stem}.offsets.npy", offsets)
