from typing import NamedTuple

import numba

from belated.episodic.statistics.diagonal import empty


class Other(NamedTuple):
    design: float
    size: int


def test_a_kernel_calls_a_records_method_and_still_reads_another_records_field_of_that_name():
    @numba.njit
    def read(statistics, other):
        return statistics.design(0), other.design

    assert read(empty(2, 1), Other(1.5, 0)) == (None, 1.5)
