"""A rehearsal as text, or as the object that --json prints."""

from collections.abc import Iterator
from typing import Any

from belated.display.table import estimate, render
from belated.history.spans import span
from belated.history.survival import Curve
from belated.offline.account import Account, Figures, about_reading, paragraphs
from belated.offline.rehearsal.conclusion import amount, conclusion
from belated.offline.rehearsal.result import Rehearsal
from belated.tables.names import listed

_MEANINGS = {
    "logged": "the log's own mix of actions",
    "even": "an even split",
    "wait": "learns once a window has closed",
    "zero": "learns, taking silence as no outcome",
    "model": "learns, allowing for what is pending",
    "best": "the best action, with hindsight",
}
_WITH_CONTEXT = {"logged": "the log's own choices", "best": "learned from the whole log"}


def account(result: Rehearsal) -> Account:
    """Return the whole answer."""

    def figures() -> Figures:
        from belated.offline.rehearsal.figures import figures  # Matplotlib is slow to import

        return figures(result)

    return Account(_as_text(result), _as_object(result), figures)


def _as_object(result: Rehearsal) -> dict[str, Any]:
    """Return plain values only. Each `_ci` is half the width of a 95% interval."""
    actions = []
    for name, curve in result.estimates.curves.items():
        rate, low, high = result.rate(curve)
        actions.append(
            {"action": name, "decisions": curve.rows, "rate": rate, "rate_ci": (high - low) / 2}
            | {"rate_interval": [low, high], "median_delay_days": _delay(result, curve)}
            | ({"mean_value": curve.mean()} if result.log.has_amounts else {})
        )
    keys = "policy", "value", "value_ci", "gain", "gain_ci"
    policies = [(name, *result.value(name), *result.gain(name)) for name in result.earned]
    return {
        "rows": result.log.rows,
        "skipped": {reason: rows.total for reason, rows in result.log.skipped.items()},
        "window_days": result.estimates.window if result.log.timed else None,
        "window_proposed": result.proposed,
        "actions": actions,
        "policies": [dict(zip(keys, policy, strict=True)) for policy in policies],
        "simulated_decisions": len(result.traffic.times),
        "conclusion": conclusion(result),
        "notes": [*_reading(result), *_method(result)],
        "warnings": result.warnings,
    }


def _as_text(result: Rehearsal) -> str:
    blocks = [
        paragraphs(_reading(result)),
        _actions(result),
        paragraphs([" ".join(_method(result))]),
        _policies(result),
        paragraphs([conclusion(result)]),
        paragraphs(f"Warning: {warning}" for warning in result.warnings),
    ]
    return "\n\n".join(filter(None, blocks))


def _delay(result: Rehearsal, curve: Curve) -> float | None:
    return curve.delay(0.5) if result.log.timed else None


def _reading(result: Rehearsal) -> Iterator[str]:
    log, window = result.log, result.estimates.window
    yield from about_reading(log, window if result.proposed else None)
    success = "no event" if result.event_is_bad else "an outcome"
    within = f" within {span(window)}, by Kaplan-Meier" if log.timed else ""
    yield f"The rate is the share of decisions with {success}{within}."


def _method(result: Rehearsal) -> Iterator[str]:
    count, simulated = len(result.log.decisions), len(result.traffic.times)
    yield (
        f"Totals over {count:,} decisions, with 95% intervals from "
        f"{len(result.earned['best'])} resamplings of the log."
    )
    yield result.traffic.source
    if result.keys:
        yield f"The learners choose by {listed(result.keys)}, and are scored as evaluate scores."
    if simulated < count:
        yield (
            f"Only {simulated:,} of them, spread over the same time, were simulated and the totals "
            "scaled up; learners that saw all the traffic would learn sooner."
        )


def _actions(result: Rehearsal) -> str:
    header = ["action", "decisions", "rate", "95% interval", "median delay"]
    rows = []
    for name, curve in result.estimates.curves.items():
        (rate, low, high), delay = result.rate(curve), _delay(result, curve)
        row = [name, f"{curve.rows:,}", f"{rate:.2%}", f"{low:.2%} to {high:.2%}"]
        row.append("–" if delay is None else span(delay))
        rows.append(row + [estimate(curve.mean())] * result.log.has_amounts)
    return render(header + ["value a decision"] * result.log.has_amounts, rows, left=1)


def _policies(result: Rehearsal) -> str:
    rows = [
        [
            name,
            meaning,
            amount(*result.value(name)),
            "" if name == "logged" else amount(*result.gain(name), signed=True),
        ]
        for name, meaning in (_MEANINGS | (_WITH_CONTEXT if result.keys else {})).items()
        if result.log.timed or name not in ("wait", "zero")
    ]
    return render(["policy", "", result.unit, "gain over logged"], rows, left=2)
