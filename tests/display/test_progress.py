import numba

from belated.display import progress


def test_a_process_says_only_once_that_it_compiles(capsys):
    progress._say_compiling.cache_clear()
    for _ in range(2):
        with progress.compiling_notice():
            numba.njit(lambda: 1)()
    assert capsys.readouterr().err.count("Compiling kernels") == 1
