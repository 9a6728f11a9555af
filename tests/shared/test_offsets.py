from hypothesis import given
from hypothesis import strategies as st

from shophand.bus.offsets import Offsets


@given(st.permutations(range(10, 30, 2)))
def test_the_safe_offset_is_the_lowest_unfinished_one(order):
    offsets, unfinished = Offsets(), set(order)
    assert offsets.safe is None
    assert all(offsets.take(offset) for offset in sorted(order))
    for offset in order:
        assert offsets.safe == min(unfinished)
        offsets.finish(offset)
        unfinished.remove(offset)
        assert not offsets.take(offset)
    assert offsets.safe == 29
