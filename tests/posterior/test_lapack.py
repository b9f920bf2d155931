"""The LAPACK kernels, on a library of each integer width."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest

# NumPy's wheels hold an OpenBLAS of 64-bit integers, which stands in for such a build of SciPy.
ILP64 = """
import ctypes, numba.extending, numpy

library = ctypes.CDLL(numpy._core._multiarray_umath.__file__)
numba.extending.get_cython_function_address = lambda module, name: ctypes.cast(
    library[f"scipy_{name}_64_"], ctypes.c_void_p
).value

from tests.posterior.test_lapack import test_the_kernels_agree_with_numpy as check
check()
"""


def test_the_kernels_agree_with_numpy():
    from belated.posterior import lapack

    rows = np.random.default_rng(0).normal(size=(70, 50))
    lower, solved = rows.T @ rows, rows.copy()
    expected = np.linalg.cholesky(lower)
    assert lapack.cholesky(lower)
    np.testing.assert_allclose(np.tril(lower), expected, atol=1e-10)
    lapack.solve_lower(lower, solved)
    np.testing.assert_allclose(solved, np.linalg.solve(expected, rows.T).T, atol=1e-10)
    assert not lapack.cholesky(-np.eye(50))
    assert lapack._integer(50).tobytes() == (50).to_bytes(8, sys.byteorder)  # no byte is left over


@pytest.mark.skipif(
    not hasattr(ctypes.CDLL(np._core._multiarray_umath.__file__), "scipy_dpotrf_64_"),
    reason="needs the OpenBLAS of NumPy's wheels",
)
def test_the_same_kernels_work_on_a_lapack_of_64_bit_integers(pytestconfig):
    subprocess.run([sys.executable, "-c", ILP64], cwd=pytestconfig.rootpath, check=True)
