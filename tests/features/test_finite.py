import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated import BelatedError
from belated.features import OneHot, Table
from belated.features.numbering import Numbering


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-3, 3)), min_size=1, max_size=3))
def test_every_value_of_a_space_has_its_own_number(parts):
    numbering = Numbering("state", *zip(*parts, strict=True), scalar=False)
    numbers = np.arange(numbering.count)
    values = [numbering.decode(number) for number in numbers]
    assert len(set(values)) == numbering.count
    assert min(values) == tuple(start for _, start in parts)
    np.testing.assert_array_equal(numbering.decode_all(numbers), values)
    np.testing.assert_array_equal(numbering.encode_all(values), numbers)


def test_a_table_keeps_its_own_copy():
    array = np.ones((2, 2, 1))
    table, array[0] = Table(array), np.nan
    assert (table.array == 1).all()


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.ones((2, 2)), "shape"), (np.zeros((1, 1, 1)), "all 0"), ([[[1, np.nan]]], r"1\] is nan")],
)
def test_a_bad_table_is_explained(array, message):
    with pytest.raises(BelatedError, match=message):
        Table(array)


def test_a_map_gives_the_vector_of_a_state_and_action():
    table = np.arange(12.0).reshape(2, 3, 2)
    assert Table(table)(1, 2).tolist() == [10, 11]
    assert OneHot(2, 3)(1, 0).tolist() == [0, 0, 0, 1, 0, 0]
