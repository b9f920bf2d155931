import numpy as np
import pytest

from belated.display.table import estimate, estimates
from belated.lab.reproduce.finding import Entry, Table
from belated.lab.study.summary import table
from tests.lab.report.made import cell


@pytest.mark.parametrize(
    ("value", "half", "text"),
    [
        (6.188376, 0.000137, "6.18838 ± 0.00014"),
        (2.638, 26.197, "3 ± 26"),
        (-0.001, 2.5, "0.0 ± 2.5"),
        (6.18851, 0.0, "6.189 ± 0"),
        (6.18851, 3e-15, "6.189 ± 0"),
        (1.234e-7, 5.6e-9, "1.234e-07 ± 5.6e-09"),
        (0.0, 5.6e-9, "0 ± 5.6e-09"),
        (1.234e13, 5.6e11, "1.234e+13 ± 5.6e+11"),
        (1.23456e-7, None, "1.235e-07"),
        (1e200, np.inf, "1.000e+200 ± inf"),
        (0.0, None, "0.000"),
    ],
)
def test_an_interval_has_two_digits_and_its_value_ends_at_the_same_place(value, half, text):
    assert estimate(value, half) == text


def test_rounding_moves_no_number_by_more_than_a_twentieth_of_its_interval():
    rng = np.random.default_rng(0)
    for size, share in 10 ** rng.uniform([-12, -8], [15, 2], (2000, 2)):
        value, half = rng.uniform(-size, size), size * share
        shown = [float(text) for text in estimate(value, half).replace(",", "").split(" ± ")]
        assert shown == pytest.approx([value, half], rel=0, abs=half / 20)


def test_a_value_with_no_spread_is_not_rounded_out_of_its_neighbours_interval():
    numbers = [(6.188456, 0.000095), (6.1885099, 0.0), (6.1885145, None), (None, None)]
    assert estimates(numbers) == ["6.188456 ± 0.000095", "6.188510 ± 0", "6.188515", "–"]


def test_the_terminals_tables_show_that_intervals_overlap():
    text = table([cell("a", (38.115, 38.1155, 38.116)), cell("b", (38.1149,) * 3)])
    assert "6.18845 ± 0.00012" in text  # 4.303 × 0.00005/√3
    assert "6.18851 ± 0 " in text
    entries = [Entry("a", "x", 6.18845, None, 0.00012), Entry("b", "x", 6.18851, 6.2, 0.0)]
    assert "6.18851 ± 0 [6.2]" in str(Table("", entries))
