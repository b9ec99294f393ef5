from io import BytesIO
from zipfile import ZipFile

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from geneloom.formats.npz import read_array, write_arrays

FLAT = arrays(st.sampled_from(["u1", "<i4", "<i8", "<u8"]), st.integers(0, 50))


@given(st.dictionaries(st.sampled_from(["words", "lengths", "about"]), FLAT))
def test_an_archive_is_numpys_and_gives_its_arrays_back(named):
    write_arrays(ours := BytesIO(), **named)
    np.savez(theirs := BytesIO(), **named)
    assert ours.getvalue() == theirs.getvalue()
    for name, array in named.items():
        np.testing.assert_array_equal(read_array(ZipFile(theirs), name), array, strict=True)
