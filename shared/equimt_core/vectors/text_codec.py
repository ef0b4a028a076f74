"""numba kernels that parse and format the common lines of a vector file: a word, then decimal numbers."""

import numpy as np
from numpy.typing import NDArray

from equimt_core.jit import kernel

TAB, NEWLINE, RETURN, SPACE, PLUS, MINUS, POINT, ZERO, LOWER_E = b"\t\n\r +-.0e"
POWERS_OF_TEN = 10.0 ** np.arange(64)
MAX_MANTISSA = 10**17
DIGIT_TRIPLES = np.frombuffer(b"".join(b"%03d" % number for number in range(1000)), np.uint8).reshape(-1, 3)
MAX_NUMBER_BYTES = 64
"""An upper bound on the length of one formatted number."""

# Indexed by float32 exponent bits: the number of decimal places that always round-trips, and the maximum error at
# which one place fewer also round-trips, in units of its last place.
_ULP_BY_EXPONENT = 2.0 ** (np.arange(256).clip(1) - 150)
DECIMAL_PLACES = (np.floor(-np.log10(_ULP_BY_EXPONENT)) + 1).clip(1).astype(np.int64)
ROUND_TRIP_TOLERANCE = 0.49999 * _ULP_BY_EXPONENT * POWERS_OF_TEN[DECIMAL_PLACES - 1]


def parse_block(block: bytes, dim: int) -> tuple[list[str], NDArray[np.float32]] | None:
    """Parse the complete lines in `block` into words and a matrix, [words, dim].

    Return None if any line requires the general parser.
    """
    max_rows = len(block) // (2 * dim + 2)
    matrix, spans = np.empty((max_rows, dim), np.float32), np.empty((max_rows, 2), np.int64)
    row_count = _parse_lines(np.frombuffer(block, np.uint8), matrix, spans)
    if row_count < 0:
        return None
    try:
        return [block[start:end].decode() for start, end in spans[:row_count].tolist()], matrix[:row_count]
    except UnicodeDecodeError:
        return None


@kernel
def _parse_lines(text: NDArray, matrix: NDArray, spans: NDArray) -> int:
    """Fill one row of `matrix`, [rows, dim], and of `spans`, [rows, 2], for each line of `text`.

    `text` ends in a newline. Return the row count, or -1 if a line is not in the common format.
    """
    one = np.uint64(1)  # unsigned indices skip numba's negative-index check
    offset = np.uint64(0)
    row = 0
    while offset < len(text):
        if row == len(matrix) or text[offset] <= SPACE:
            return -1
        spans[row, 0] = offset
        while text[offset] > SPACE:
            offset += one
        spans[row, 1] = offset
        for column in range(matrix.shape[1]):
            if text[offset] != SPACE and text[offset] != TAB:
                return -1
            offset += one
            is_negative = text[offset] == MINUS
            offset += np.uint64(is_negative)
            start, mantissa, exponent = offset, 0, 0
            while np.uint8(text[offset] - ZERO) < 10 and mantissa < MAX_MANTISSA:
                mantissa = mantissa * 10 + (text[offset] - ZERO)
                offset += one
            if offset == start:
                return -1
            if text[offset] == POINT:
                offset += one
                while np.uint8(text[offset] - ZERO) < 10:
                    if mantissa < MAX_MANTISSA:
                        mantissa = mantissa * 10 + (text[offset] - ZERO)
                        exponent -= 1
                    offset += one
            if text[offset] | 32 == LOWER_E:
                offset += one
                sign = -1 if text[offset] == MINUS else 1
                offset += np.uint64(text[offset] == MINUS or text[offset] == PLUS)
                start, explicit_exponent = offset, 0
                while np.uint8(text[offset] - ZERO) < 10 and explicit_exponent < 100:
                    explicit_exponent = explicit_exponent * 10 + (text[offset] - ZERO)
                    offset += one
                exponent += sign * explicit_exponent
                if offset == start or exponent > 0:
                    return -1
            if exponent <= -len(POWERS_OF_TEN):
                return -1
            matrix[row, column] = mantissa / POWERS_OF_TEN[-exponent] * (1.0 - 2.0 * is_negative)
        while text[offset] == SPACE or text[offset] == RETURN:
            offset += one
        if text[offset] != NEWLINE:
            return -1
        offset += one
        row += 1
    return row


def format_block(words: list[str], matrix: NDArray[np.float32]) -> memoryview:
    """Return one text line for each of `words` and its row of `matrix`, [words, dim].

    Numbers use the shortest decimals that round-trip as float32. Their magnitudes must be below 2**64.
    """
    word_bytes = np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8)
    text = np.empty(len(word_bytes) + MAX_NUMBER_BYTES * matrix.size, np.uint8)
    return text[: _format_lines(word_bytes, matrix, matrix.view(np.int32), text)].data


@kernel
def _format_lines(word_bytes: NDArray, matrix: NDArray, bits: NDArray, text: NDArray) -> int:
    """Write one line to `text` for each row of `matrix`, [rows, dim], and return the byte count."""
    one, ten, thousand = np.uint64(1), np.uint64(10), np.uint64(1000)
    offset, word_offset = np.uint64(0), 0
    for row in range(len(matrix)):
        while word_bytes[word_offset] != NEWLINE:
            text[offset] = word_bytes[word_offset]
            offset += one
            word_offset += 1
        word_offset += 1
        for column in range(matrix.shape[1]):
            text[offset], text[offset + one] = SPACE, MINUS
            offset += one + np.uint64(bits[row, column] < 0)
            magnitude = abs(np.float64(matrix[row, column]))
            integer_part = np.uint64(magnitude)
            remaining = integer_part
            while remaining >= ten:
                remaining //= ten
                offset += one
            remaining, digit_offset = integer_part, offset
            while remaining >= ten:
                text[digit_offset] = np.uint64(ZERO) + remaining % ten
                remaining //= ten
                digit_offset -= one
            text[digit_offset], text[offset + one] = np.uint64(ZERO) + remaining, POINT
            offset += one + one

            # Subtract one, because the spacing of floats is smaller just below a power of two.
            exponent = max((bits[row, column] & 0x7FFFFFFF) - 1, 0) >> 23
            decimal_places = DECIMAL_PLACES[exponent]
            scaled = (magnitude - integer_part) * POWERS_OF_TEN[decimal_places - 1]
            rounded = np.rint(scaled)
            needs_extra_digit = abs(scaled - rounded) >= ROUND_TRIP_TOLERANCE[exponent]
            fraction = 10 * rounded + needs_extra_digit * np.rint(10 * (scaled - rounded))
            # The fraction has at most nine significant digits. Any preceding decimal places are zeros.
            digits = np.uint64(fraction * POWERS_OF_TEN[max(9 - decimal_places, 0)])
            text[offset] = text[offset + one] = text[offset + one + one] = ZERO
            for digit_index in range(3, decimal_places - 9):
                text[offset + np.uint64(digit_index)] = ZERO
            offset += np.uint64(max(decimal_places, 9))
            thousands, millions = digits // thousand, digits // (thousand * thousand)
            for digit_index in range(3):
                text[offset - np.uint64(9 - digit_index)] = DIGIT_TRIPLES[millions, digit_index]
                text[offset - np.uint64(6 - digit_index)] = DIGIT_TRIPLES[
                    thousands - millions * thousand, digit_index
                ]
                text[offset - np.uint64(3 - digit_index)] = DIGIT_TRIPLES[
                    digits - thousands * thousand, digit_index
                ]
            # Branchless, because the last two digits are unpredictable.
            offset -= np.uint64(text[offset - one] == ZERO)
            offset -= np.uint64(text[offset - one] == ZERO)
            while text[offset - one] == ZERO:
                offset -= one
            offset += np.uint64(text[offset - one] == POINT)
        text[offset] = NEWLINE
        offset += one
    return int(offset)
