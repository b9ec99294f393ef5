"""Votes and first uses among labels' codes, against plain Python."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geneloom.labels.columns import by_first_use, commonest


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 3)), max_size=40))
def test_an_owner_has_its_commonest_code_or_the_first_of_equals(cpu, votes):
    owners, codes = np.array(votes, np.int64).reshape(-1, 2).T
    counted = [Counter(c for owner, c in votes if owner == at and c >= 0) for at in range(5)]
    expected = [max(counts, key=counts.get, default=-1) for counts in counted]
    assert commonest(cpu, owners, codes, 5).tolist() == expected


@given(st.lists(st.integers(0, 9)))
def test_codes_are_numbered_by_their_first_use(codes):
    distinct, places = by_first_use(np.array(codes, np.int64))
    assert distinct.tolist() == list(dict.fromkeys(codes)) and distinct[places].tolist() == codes
