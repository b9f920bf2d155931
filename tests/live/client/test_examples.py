"""Each example learns what its shop hides, with a learner and with a client."""

import re
import runpy
from pathlib import Path

import pytest

from belated import Client

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(params=["Learner", "Client"])
def last_line(request, capsys):
    """Runs an example, and returns the numbers on the last line that it prints."""

    def run(file):
        example = runpy.run_path(EXAMPLES / file)
        if request.param == "Learner":
            example["main"]()
        else:
            line = re.search(r'# learner = belated.Client\(".*", "(.*)", "(.*)"\)', text(file))
            url = str(request.getfixturevalue("service").base_url)
            with Client(url, *line.groups(), timeout=120) as client:
                example["trade"](client, request.getfixturevalue("clock"))
        line = capsys.readouterr().out.splitlines()[-1]
        return [int(number) for number in re.findall(r"\d+", line.replace(",", ""))]

    return run


def text(file):
    return (EXAMPLES / file).read_text()


def test_the_mailing_keeps_coupons_for_lapsed_customers(last_line):
    week, lapsed, regulars, _, repeated = last_line("mailing.py")
    assert (week, repeated) == (4, 10)
    assert lapsed > 900  # of 1,000, as are the regulars. Blind to the cost, it would send to both
    assert regulars < 100


def test_the_recommendations_come_near_the_best_page(last_line):
    visits, percent = last_line("recommendations.py")
    assert visits == 400
    assert percent >= 80  # a page at random gets 39%
