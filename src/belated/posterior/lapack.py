"""SciPy's LAPACK and BLAS, called from kernels by name so that the compiled code can be cached.

Numba has no triangular solve. Loops in its place take two to three times as long, and UCBVI on
dense features spends most of its time there. Fortran reads a C array transposed, so its upper
triangle "U" is the lower triangle here.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_LEFT, _UPPER, _TRANSPOSED, _NOT_UNIT = b"LUTN"


def _routine(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"belated_{name}", address)
    return types.ExternalFunction(f"belated_{name}", types.void(*[types.voidptr] * arguments))


_dpotrf = _routine("lapack", "dpotrf", 5)
_dtrsm = _routine("blas", "dtrsm", 11)


@kernel
def cholesky(matrix: Floats) -> bool:
    """Replace the lower triangle by its Cholesky factor, and return whether there is one."""
    dim, failure = _integer(len(matrix)), _integer(0)
    _dpotrf(_letter(_UPPER).ctypes, dim.ctypes, matrix.ctypes, dim.ctypes, failure.ctypes)
    return bool(failure[0] == 0)


@kernel
def solve_lower(lower: Floats, vectors: Floats) -> None:
    """Replace each row x of `vectors` by L⁻¹x."""
    dim, count, one = _integer(len(lower)), _integer(len(vectors)), np.empty(1)
    one[0] = 1.0
    _dtrsm(
        _letter(_LEFT).ctypes,
        _letter(_UPPER).ctypes,
        _letter(_TRANSPOSED).ctypes,
        _letter(_NOT_UNIT).ctypes,
        dim.ctypes,
        count.ctypes,
        one.ctypes,
        lower.ctypes,
        dim.ctypes,
        vectors.ctypes,
        dim.ctypes,
    )


@kernel
def _integer(value: int) -> Any:
    """Return a cell that holds a count, since Fortran takes every argument by its address.

    SciPy may be built for 32-bit or 64-bit integers. Numba's platforms are little-endian, so both
    read the same count from this cell, and cached code stays right when SciPy is replaced.
    """
    cell = np.empty(1, np.int64)
    cell[0] = value
    return cell


@kernel
def _letter(code: int) -> Any:
    cell = np.empty(1, np.uint8)
    cell[0] = code
    return cell
