import numpy as np
import pytest

from belated.posterior import normals


@pytest.mark.parametrize("shape", [(0, 3), (7,), (2047,), (2048,), (50, 4, 5000)])
def test_draws_are_numpys_and_leave_the_generator_where_numpy_would(shape):
    ours, theirs = np.random.default_rng(3), np.random.default_rng(3)
    np.testing.assert_array_equal(normals.draw(ours, *shape), theirs.standard_normal(shape))
    assert ours.bit_generator.state == theirs.bit_generator.state
