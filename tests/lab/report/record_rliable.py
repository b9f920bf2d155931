"""Record rliable's answers in `rliable.json`, for `test_bootstrap.py`.

rliable 1.2.0 needs arch below 8, which cannot be imported with pandas 3. So it is not among the
test dependencies, and this runs in an environment of its own, without Belated:

    pip install rliable==1.2.0 'pandas<3'
    python tests/lab/report/record_rliable.py
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np

RESAMPLES = 50_000
THRESHOLDS = [0, 0.25, 0.5, 0.7, 1]


def main():
    from rliable import library, metrics

    # Far-apart problems tell a stratified bootstrap from a pooled one. The first two share their
    # seeds' luck, which tells it from one that draws whole seeds. Rounding makes ties, and neither
    # count of runs divides by four.
    random = np.random.default_rng(0)
    x, y = (
        (random.normal(0, 0.12, (seeds, 2))[:, [0, 0, 1]] + means).clip(0, 1).round(2)
        for seeds, means in [(10, [0.3, 0.55, 0.85]), (7, [0.2, 0.6, 0.7])]
    )
    np.random.seed(0)  # noqa: NPY002 - rliable draws from the global generator

    def estimated(statistic, scores):
        return library.get_interval_estimates(
            {"": scores}, lambda *its: np.array([statistic(*its)]), reps=RESAMPLES
        )

    found = {
        "iqm_x": estimated(metrics.aggregate_iqm, x),
        "iqm_y": estimated(metrics.aggregate_iqm, y),
        "improvement": estimated(metrics.probability_of_improvement, (x, y)),
        "profile_x": library.create_performance_profile({"": x}, THRESHOLDS, reps=RESAMPLES),
    }
    record = {"rliable": version("rliable"), "thresholds": THRESHOLDS}
    record |= {"x": x.tolist(), "y": y.tolist()}
    for name, (value, ends) in found.items():
        record[name] = {"value": value[""].squeeze().tolist(), "ends": ends[""].squeeze().tolist()}
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(its)}" for key, its in record.items())
    Path(__file__).with_name("rliable.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
