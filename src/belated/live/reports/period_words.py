"""What the page and the command say of a learner with a period."""

from collections.abc import Mapping
from typing import Any

from belated.core.errors import quote
from belated.history.spans import span
from belated.live.fields import DAY
from belated.live.reports.wording import amount

Found = Mapping[str, Any]

COUNTS = {
    "decisions": "Choices made so far.",
    "totals": "Amounts that have come, one for each period and state.",
    "missing": "Totals of finished periods that have not come. They are not taken as zero.",
    "duplicates": "Totals that were sent again, and count once.",
}
_SURE = 0.95  # the chance of being best, from which no rival is worth naming


def leader(status: Found) -> Found | None:
    """Return the action that adds most, if it is clearly above the average one."""
    first = next(iter(status["actions"]), None)
    return first if first and first["clear"] and first["estimate"] > 0 else None


def best_by_state(status: Found) -> dict[str, str | None]:
    """Return each state's likeliest best action."""
    return {one["value"]: one["best"] for one in status["segments"]}


def verdict(status: Found) -> tuple[str, str]:
    """Return a headline, and the sentences that go with it."""
    if not (known := [one for one in status["actions"] if one["estimate"] is not None])[1:]:
        return "Too early to tell.", "It needs totals from periods that had different actions."
    if not (first := leader(status)):
        worse = [quote(one["action"]) for one in known if one["clear"] and one["estimate"] < 0]
        return "No action is clearly ahead yet.", (
            f"{quote(known[0]['action'])} leads, by no more than chance could give."
            + f" Clearly below the average: {', '.join(worse)}." * bool(worse)
        )
    detail = (
        f"It adds {amount(first['estimate'])} to a period's total beyond the average action, "
        f"very likely between {amount(first['low'])} and {amount(first['high'])}."
    )
    if status["plans"]:
        detail += " The learner also weighs where each action leads people."
    elif first["best"] < _SURE and (first["best"] or first["low"] < known[1]["high"]):
        detail += f" It is not yet surely ahead of {quote(known[1]['action'])}."
    elif not first["best"]:
        detail += " It is no longer offered."
    return f"{quote(first['action'])} is clearly above the average action.", detail


def lag(status: Found) -> str:
    """Say how long an effect takes."""
    median, low, high = (
        span(status["lag"][key] * status["period"] / DAY) for key in ("median", "low", "high")
    )
    likely = f", very likely between {low} and {high}" * (low != high)
    return f"Half of an effect has shown after {median}{likely}."
