from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from geneloom.formats.pools import bounded_map


@given(st.lists(st.integers(), max_size=12), st.integers(1, 5))
def test_results_come_in_order_with_a_bounded_number_drawn_ahead(items, most):
    drawn = []

    def drawing():
        for item in items:
            drawn.append(item)
            yield item

    with ThreadPoolExecutor(3) as pool:
        seen = [(result, len(drawn)) for result in bounded_map(pool, str, drawing(), most)]
    assert seen == [(str(item), min(at + most, len(items))) for at, item in enumerate(items)]
