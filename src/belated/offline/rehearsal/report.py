"""A rehearsal's verdict and tables, as text and as the object that --json prints."""

from collections.abc import Iterator
from typing import Any

from belated.display.table import estimate, render, rounded
from belated.history.estimates import Curve
from belated.history.spans import span
from belated.offline.rehearsal.result import Rehearsal
from belated.offline.report import Figures, Report, paragraphs, reading_notes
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


def rehearsal_report(result: Rehearsal) -> Report:
    """Return the report of a rehearsal."""

    def figures() -> Figures:
        from belated.offline.rehearsal.figures import figures  # Matplotlib is slow to import

        return figures(result)

    return Report(_as_text(result), _as_object(result), figures)


def _as_object(result: Rehearsal) -> dict[str, Any]:
    """Return the object that --json prints. Each `_ci` is half the width of a 95% interval."""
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
        "notes": [*_log_notes(result), *_method_notes(result)],
        "warnings": result.warnings,
    }


def _as_text(result: Rehearsal) -> str:
    blocks = [
        paragraphs(_log_notes(result)),
        _action_table(result),
        paragraphs([" ".join(_method_notes(result))]),
        _policy_table(result),
        paragraphs([conclusion(result)]),
        paragraphs(f"Warning: {warning}" for warning in result.warnings),
    ]
    return "\n\n".join(filter(None, blocks))


def _delay(result: Rehearsal, curve: Curve) -> float | None:
    return curve.delay(0.5) if result.log.timed else None


def _log_notes(result: Rehearsal) -> Iterator[str]:
    log, window = result.log, result.estimates.window
    yield from reading_notes(log, window if result.proposed else None)
    success = "no event" if result.event_is_bad else "an outcome"
    within = f" within {span(window)}, by Kaplan-Meier" if log.timed else ""
    yield f"The rate is the share of decisions with {success}{within}."


def _method_notes(result: Rehearsal) -> Iterator[str]:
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


def _action_table(result: Rehearsal) -> str:
    header = ["action", "decisions", "rate", "95% interval", "median delay"]
    rows = []
    for name, curve in result.estimates.curves.items():
        (rate, low, high), delay = result.rate(curve), _delay(result, curve)
        row = [name, f"{curve.rows:,}", f"{rate:.2%}", f"{low:.2%} to {high:.2%}"]
        row.append("–" if delay is None else span(delay))
        rows.append(row + [estimate(curve.mean())] * result.log.has_amounts)
    return render(header + ["value a decision"] * result.log.has_amounts, rows, left=1)


def _policy_table(result: Rehearsal) -> str:
    rows = [
        [
            name,
            meaning,
            _total(*result.value(name)),
            "" if name == "logged" else _total(*result.gain(name), signed=True),
        ]
        for name, meaning in (_MEANINGS | (_WITH_CONTEXT if result.keys else {})).items()
        if result.log.timed or name not in ("wait", "zero")
    ]
    return render(["policy", "", result.unit, "gain over logged"], rows, left=2)


def conclusion(result: Rehearsal) -> str:
    """Return the verdict: `model` against the logged mix, and then against `wait` and `zero`."""
    gain, half = result.gain("model")
    # Resampling makes equal actions differ, and a learner then gains on nearly every seed.
    # So the log itself has to show a difference first.
    if result.inconclusive and not (result.inconclusive.allows_loss and gain < -half):
        return f"{result.inconclusive.reason} Any gain shown for learning may be chance."
    if abs(gain) <= half:
        verdict = (
            "The actions differ, but there is no clear difference between learning (model) and "
            f"the logged mix: {_total(gain, half, signed=True)}."
        )
    else:
        logged = abs(result.value("logged")[0])
        share = f" ({gain / logged:+.1%})" if logged else ""
        verdict = (
            f"Learning (model) would have done {'better' if gain > 0 else 'worse'} than the "
            f"logged mix, by {_total(abs(gain), half)}{share}."
        )
    rules = ("wait", "zero") if result.log.timed else ()
    return " ".join([verdict, *(_comparison(result, rule) for rule in rules)])


def _total(value: float, half: float, *, signed: bool = False) -> str:
    """Return a total and its interval as text, to no more places than the interval supports.

    >>> _total(123.456, 45.678, signed=True), _total(0.5, 0.25)
    ('+123 ± 46', '0.50 ± 0.25')
    """
    return f"{rounded(value, 2 * half, signed=signed and value > 0)} ± {rounded(half, 2 * half)}"


def _comparison(result: Rehearsal, rule: str) -> str:
    gain, half = result.gain("model", over=rule)
    if abs(gain) <= half:
        return f"Between model and {rule} there is no clear difference."
    return f"Model {'beats' if gain > 0 else 'trails'} {rule} by {_total(abs(gain), half)}."
