"""An evaluation as text, and as the object that --json prints."""

from collections.abc import Iterator
from typing import Any

from belated.core.errors import quote
from belated.display.table import render, rounded
from belated.history.spans import span
from belated.offline.evaluation.conclusion import (
    conclusion,
    diagnostics,
    offer_sentences,
    recommended,
)
from belated.offline.evaluation.estimator import Interval
from belated.offline.evaluation.findings import Findings, PolicyValue
from belated.offline.report import Figures, Report, paragraphs, reading_notes

_MOST_FIXED = 12  # fixed actions that fit in the table and the figure
_LEGEND = (
    "'even' picks an action at random. Joint intervals hold for all the gains at once, at 95%.\n"
    "Effective rows: a trial of the policy with that many finished decisions would tell as much."
)


def evaluation_report(found: Findings, warnings: list[str], *, proposed: bool) -> Report:
    """Return the report of an evaluation. `warnings` are those about the log itself."""
    feedback, choice = found.feedback, recommended(found)
    log, within = feedback.log, f" within {span(feedback.window)}" * feedback.log.timed
    notes = [
        *reading_notes(log, feedback.window if proposed else None),
        *_method_notes(found, within),
    ]
    content = {
        "rows": log.rows,
        "skipped": {reason: rows.total for reason, rows in log.skipped.items()},
        "window_days": feedback.window if log.timed else None,
        "window_proposed": proposed,
        "policies": [*map(_policy_json, found.policies.values())],
        "recommended": choice and choice.name,
        "drivers": [{"key": key, "importance": share} for key, share in found.drivers.items()],
        "segments": [
            {"segment": label, "share": share, "best": action} | _gain_json(gain)
            for label, share, action, gain in found.segments
        ],
        "conclusion": (verdict := conclusion(found)),
        "notes": notes,
        "warnings": (warnings := [*warnings, *diagnostics(found)]),
    }
    shown = _shown(found)
    blocks = [
        paragraphs(notes),
        _policy_table(found, shown),
        paragraphs([verdict]),
        *_context_blocks(found),
    ]
    blocks.append(paragraphs(f"Warning: {warning}" for warning in warnings))

    def figures() -> Figures:
        from belated.offline.evaluation.figures import figures  # Matplotlib is slow to import

        return figures(found, shown, _unit(found) + within)

    return Report("\n\n".join(filter(None, blocks)), content, figures)


def _policy_json(one: PolicyValue) -> dict[str, Any]:
    rest = {"effective_rows": one.effective_rows, "judged": not one.obstacle}
    return {"policy": one.name} | one.value._asdict() | _gain_json(one.gain) | rest


def _gain_json(gain: Interval) -> dict[str, float]:
    return dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))


def _unit(found: Findings) -> str:
    """Return a phrase that says what a policy's value measures."""
    feedback = found.feedback
    if feedback.costs.any():
        return "the mean amount of a decision, less its action's cost,"
    if feedback.log.has_amounts:
        return "the mean amount of a decision" + " (costs are negative)" * bool(
            feedback.totals.min() < 0
        )
    return f"the share of decisions with {'no event' if feedback.offset else 'an outcome'}"


def _method_notes(found: Findings, within: str) -> Iterator[str]:
    yield f"A value is {_unit(found)}{within}."
    if censored := int(found.feedback.censored.sum()):
        yield (
            f"{censored:,} decisions have no outcome yet and were not watched for the whole "
            "window. They count for the time that they were watched, not as failures."
        )
    yield from offer_sentences(found, untested=False)


def _shown(found: Findings) -> list[PolicyValue]:
    """Return the policies to print, in order. Of many fixed actions, only the best are kept."""
    fixed = [one for one in found.policies.values() if one.name.startswith("always:")]
    fixed.sort(key=lambda one: (bool(one.obstacle), -one.value.value))
    hidden = {one.name for one in fixed[_MOST_FIXED:]}
    return [one for name, one in found.policies.items() if name not in hidden]


def _policy_table(found: Findings, shown: list[PolicyValue]) -> str:
    width = found.policies["logged"].value.width
    rows = [
        [
            one.name,
            *_estimates(one, width),
            f"{one.effective_rows:,.0f}",
            "no verdict" * bool(one.obstacle),
        ]
        for one in shown
    ]
    header = ["policy", "value", "95% interval", "gain", "joint interval", "effective rows", ""]
    if not any(one.obstacle for one in shown):
        header, rows = header[:-1], [row[:-1] for row in rows]
    hidden = len(found.policies) - len(shown)
    more = f"\n--json has {hidden:,} more fixed actions." if hidden else ""
    return f"{render(header, rows, left=1)}\n{_LEGEND}{more}"


def _estimates(one: PolicyValue, width: float) -> list[str]:
    """Return the cells of a value and a gain. An untested policy's would only echo the log's."""
    if one.untested:
        return ["-"] * 4
    gain = ["", ""] if one.name == "logged" else _cells(one.gain, width, signed=True)
    return [*_cells(one.value, width), *gain]


def _cells(interval: Interval, width: float, *, signed: bool = False) -> list[str]:
    value, low, high = (rounded(one, width, signed=signed) for one in interval)
    return [value, f"{low} to {high}"]


def _context_blocks(found: Findings) -> Iterator[str]:
    if found.drivers:
        keys = ", ".join(f"{quote(key)} ({share:.0%})" for key, share in found.drivers.items())
        yield paragraphs([f"The learned choice is driven by {keys}."])
    if found.segments and found.best:
        width = min(one.gain.width for one in found.segments)
        rows = [
            [label, action, f"{share:.0%}", *_cells(gain, width, signed=True)]
            for label, share, action, gain in found.segments
        ]
        over = f"gain over {quote(found.best.name.partition(':')[2])}"
        yield render(["where", "best action", "decisions", over, "joint interval"], rows, left=2)
