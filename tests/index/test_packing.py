import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geneloom.index.packing import PackedLetters

CODES = {**dict(zip("ACGTacgt", [0, 1, 2, 3] * 2, strict=True)), "U": 3}


def bits(words):
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), bitorder="little").tolist()


@given(st.lists(st.text("ACGTacgtUNR", max_size=150), max_size=6), st.data())
def test_any_part_of_letters_that_came_in_any_pieces(cpu, pieces, data):
    text = "".join(pieces)
    in_pieces, whole = PackedLetters(cpu), PackedLetters(cpu, len(text))
    whole.append(np.frombuffer(text.encode(), np.uint8))
    for piece in pieces:
        in_pieces.append(np.frombuffer(piece.encode(), np.uint8))
    start = data.draw(st.integers(0, len(text)))
    part = text[start : data.draw(st.integers(start, len(text)))]
    planes, n_mask = in_pieces.cut(start, len(part), 32)

    codes = [a + 2 * b for a, b in zip(bits(planes[::2]), bits(planes[1::2]), strict=True)]
    assert codes[: len(part)] == [CODES.get(letter, codes[i]) for i, letter in enumerate(part)]
    assert not any(codes[len(part) :])
    is_n = [letter not in CODES for letter in part.ljust(1024, "A")]
    assert bits(n_mask) == is_n if any(is_n) else n_mask is None
    # An N's stand-in follows from its place in the catalogue alone.
    assert bits(whole.cut(0, len(text), 32).planes[::2])[start:][: len(part)] == [
        code & 1 for code in codes[: len(part)]
    ]
