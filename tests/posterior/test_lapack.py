"""The LAPACK kernels, on a library of each integer width."""

import ctypes
import importlib
import re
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


@pytest.mark.parametrize(
    ("library", "name", "kinds"), [("lapack", "dpotrf", "cidii"), ("blas", "dtrsm", "cccciiddidi")]
)
def test_scipy_exports_each_routine_with_the_arguments_that_we_pass(library, name, kinds):
    """Each argument is a pointer to a character, an integer or a double."""
    capsule = importlib.import_module(f"scipy.linalg.cython_{library}").__pyx_capi__[name]
    read = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    signature = read(("PyCapsule_GetName", ctypes.pythonapi))(capsule).decode()
    pointers = {"c": r"char \*", "i": r"\w*int\w* \*", "d": r"\w*_d \*"}
    expected = rf"void \({', '.join(pointers[kind] for kind in kinds)}\)"
    assert re.fullmatch(expected, signature), f"SciPy's {name} changed; update posterior/lapack.py"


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
