import pickle

import numba
import numpy as np

from belated.core.mdp.tables import pick
from belated.core.pinned import Pinned


def test_a_pinned_kernel_answers_alike_on_later_calls_and_after_pickling():
    pinned, chances = Pinned(pick), np.array([0.25, 0.5, 0.25])
    assert [pinned.call(chances, 0, 3, uniform) for uniform in (0.1, 0.5, 0.9)] == [0, 1, 2]
    assert pickle.loads(pickle.dumps(pinned)).call(chances, 0, 3, 0.5) == 1


def test_numbas_compile_returns_the_function_that_pinned_calls():
    compiled = numba.njit(lambda x: x + 1).compile((numba.int64,))
    assert callable(compiled), "Numba has changed: see core/pinned.py"
    assert compiled(1) == 2
