from dataclasses import replace

from belated.lab.report.outline import group_by_problem
from belated.lab.report.tuning import describe_tuning
from tests.lab.report.made import TUNING, cell
from tests.lab.report.test_latex import paragraphs


def test_latex_says_who_was_tuned_over_what_with_what_budget_and_who_was_not():
    record = TUNING | {"seeds": [100, 105], "delays": ["a\n\nb"], "cpu_seconds": 0.0412}
    found = describe_tuning(
        group_by_problem([replace(cell("a_1"), tuning=record), cell("b&"), cell("c")])
    )
    text = found.files()["tuning.tex"].decode().replace(r"\allowbreak{}", "")
    assert found.notes == ["Tuned: a_1.", "Not tuned: b&; c."]
    assert paragraphs(text)[0] == r"Agent a\_1"
    assert paragraphs(text)[-1] == r"Not tuned: b\&; c."
    assert r"noise in \{0.1, 1\}; step\_size in \{\textless{}b\textgreater{}, 5\%\}" in text
    assert "4 settings in 24 runs of length 1,600, 0.041 CPU seconds, on seeds 100, 105" in text
    assert "\n\n" not in text


def test_a_study_with_no_tuning_has_no_table_of_it():
    found = describe_tuning(group_by_problem([cell()]))
    assert (found.files(), found.notes) == ({}, [])


def test_a_study_can_have_no_untuned_agent():
    found = describe_tuning(group_by_problem([replace(cell(), tuning=TUNING)]))
    assert found.notes[1] == "Every agent was tuned."
