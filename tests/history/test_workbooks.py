"""The fixtures were written by xlwt and odfpy, with two rows above the header."""

from pathlib import Path

import pytest

from belated.history.layout import Layout
from belated.history.reading import read_log


@pytest.mark.parametrize("name", ["log.xls", "log.ods"])
def test_old_excel_and_opendocument_logs_are_read(name):
    layout = Layout("offer", "sent on", "ordered on", value="amount")
    log = read_log(Path(__file__).with_name("workbooks") / name, layout)
    assert log.decisions.select("row", "action", "decided", "days", "event").rows() == [
        (4, "Coupon", 19_754.25, 2.5, True),
        (5, "Grüße", 19_755.75, 1.0, False),
    ]
    assert log.outcomes["value"].to_list() == [19.5]
