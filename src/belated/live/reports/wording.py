"""A status in plain sentences, and the formats of its numbers, for the page and the command."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from belated.core.errors import quote
from belated.live.api.fields import LAST_MOMENT, format_span

Found = Mapping[str, Any]  # a status, or a part of one

_MOST_DEFAULTS = 3  # that a sentence names
_HEADLINES = {
    "better": "The learner is doing better than the holdout.",
    "worse": "The learner is doing worse than the holdout.",
    "unclear": "It is not yet clear whether the learner beats the holdout.",
}
COUNTS = {
    "decisions": "Choices made so far.",
    "pending": "Decisions that can still earn, since their window is open.",
    "rewards": "Rewards that came within the window, and count.",
    "late": "Rewards that came after the window, and do not count.",
    "early": "Rewards that wait for a decision which is not known yet.",
    "unmatched": "Those of the early ones that name a subject, and not an id.",
    "duplicates": "Rewards that were sent again, and count once.",
    "inactive": "Decisions that were never shown, and do not count.",
}
PERIOD_COUNTS = {
    "decisions": "Choices made so far.",
    "totals": "Amounts that have come, one for each period and state.",
    "missing": "Totals of finished periods that have not come. They are not taken as zero.",
    "duplicates": "Totals that were sent again, and count once.",
}
_SURE = 0.95  # the chance of being best, from which no rival is worth naming
_UNITS = {"y": 31_557_600, "d": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


def verdict(status: Found) -> tuple[str, str]:
    """Return a headline about the lift, and the sentences that support it."""
    if not (lift := status["lift"]):
        if 0 < status["holdout"] < 1:
            return "No verdict yet.", "It needs decisions by both the learner and the holdout."
        return "No verdict: there is nothing to compare the learner with.", (
            "Set a holdout, such as 0.1. That share of the decisions then keeps your old rule, "
            "which shows what learning earns."
        )
    holdout = f"The holdout, which the learner leaves alone, {_holdout_gets(status['defaults'])}."
    if not 0 < status["holdout"] < 1:
        holdout = (
            f"The holdout is now {share(status['holdout'])}, so this is only of earlier decisions."
        )
    sentences = _size_of_lift(status), _certainty(status), holdout
    return _HEADLINES[lift["verdict"]], " ".join(sentences)


def stopped(status: Found) -> str:
    """Return the warning for a learner whose decisions have stopped."""
    return (
        f"Decisions have stopped: the last was at {moment(status['last_decision'])}, and earlier "
        "pauses were far shorter. Check the application that asks for them."
    )


def awaited(status: Found) -> str:
    """Say when a learner that has no estimates will have them."""
    return f"Estimates will come with the first reward, or else when {_first_close(status)}."


def _size_of_lift(status: Found) -> str:
    lift, unit = status["lift"], "journey" if status["horizon"] else "decision"
    gain, base, own = lift["lift"], lift["holdout"], lift["decisions"] - lift["held_out"]
    counts = f"its {own:,} {unit}{'s' * (own != 1)}; the holdout had {lift['held_out']:,}"
    if not gain:
        return f"So far both earn {amount(base)} a {unit}, over {counts}."
    size = percent(abs(gain) / base) if base > 0 else amount(abs(gain))
    more, kind = ("more", "gain") if gain > 0 else ("less", "loss")
    return (
        f"So far it earns {size} {more}: {amount(lift['learner'])} a {unit} against "
        f"{amount(base)}. That is a {kind} of {amount(abs(lift['total']))} in all, over {counts}."
    )


def _certainty(status: Found) -> str:
    lift = status["lift"]
    if lift["verdict"] != "unclear":
        return "Chance is very unlikely to explain that."
    if not lift["closed"]:
        return f"Slower rewards may change that, so no verdict comes before {_first_close(status)}."
    if lift["low"] is None:
        return "Too little has happened to tell that from chance."
    if lift["low"] <= 0 <= lift["high"]:
        return "That could still be chance."
    closed = share(round(lift["closed"] / lift["decisions"], 3))
    return (
        f"A verdict rests on those whose window of {span(status['window'])} has closed, which are "
        f"{closed} so far, and they do not yet show it."
    )


def _first_close(status: Found) -> str:
    if not (status["provisional"] and status["first_decision"]):
        return f"a decision's window closes, after {span(status['window'])}"
    closes = datetime.fromisoformat(status["first_decision"]).timestamp() + status["window"]
    return f"the first window closes, at {moment(closes)}"


def _holdout_gets(defaults: list[str | None]) -> str:
    if defaults in ([], [None]):
        return "gets a choice at random" if defaults else "gets whichever default you give"
    if len(defaults) == 1:
        return f"gets your default, {quote(defaults[0])}"
    names = [quote(one) if one else "a choice at random" for one in defaults[:_MOST_DEFAULTS]]
    return f"gets your default, such as {' or '.join(names)}"


def leader(status: Found) -> Found | None:
    """Return the action that adds most, if it is clearly above the average one."""
    first = next(iter(status["actions"]), None)
    return first if first and first["clear"] and first["estimate"] > 0 else None


def best_by_state(status: Found) -> dict[str, str | None]:
    """Return each state's likeliest best action."""
    return {one["value"]: one["best"] for one in status["segments"]}


def period_verdict(status: Found) -> tuple[str, str]:
    """Return a headline about a learner with a period, and the sentences that support it."""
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
        format_span(status["lag"][key] * status["period"]) for key in ("median", "low", "high")
    )
    likely = f", very likely between {low} and {high}" * (low != high)
    return f"Half of an effect has shown after {median}{likely}."


def commas(number: int) -> str:
    """Write a whole number."""
    return f"{number:,}"


def amount(number: float | None, sign: str = "") -> str:
    """Write a reward in any units, to three figures or more.

    >>> [amount(one) for one in (0.12, 12345.6, 1e30, None)]
    ['0.120', '12,346', '1.00e+30', '–']
    """
    if number is None:
        return "–"
    form = ",.0f" if 99.95 <= abs(number) < 1e9 else "#.3g"
    return format(number, sign + form).replace("-", "−") if number else "0"


def plain(value: Any) -> str:
    """Write a value of a context as it was given.

    >>> [plain(one) for one in (True, 12.0, 0.25, ["golf", "tea"])]
    ['true', '12', '0.25', 'golf, tea']
    """
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def share(part: float) -> str:
    """Write a share as a percentage, which is 0% or 100% only if it is exactly that.

    >>> [share(one) for one in (0.1, 0.125, 0.0004, 0.995, 0.99999, 1)]
    ['10%', '12.5%', '0.04%', '99.5%', '99.999%', '100%']
    """
    if 0 < part < 1e-6:
        return "under 0.0001%"
    written = (f"{100 * part:.{digits}g}%" for digits in range(3, 18))
    return next((one for one in written if one != "100%" or part == 1), "100%")


def percent(change: float) -> str:
    """Write the size of a change, roughly.

    >>> [percent(one) for one in (0.0123, 0.456, 25)]
    ['1.2%', '46%', '2,500%']
    """
    return f"{100 * change:,.0f}%" if change >= 0.1 else f"{100 * change:.2g}%"


def moment(time: str | float) -> str:
    """Write a time, given in RFC 3339 or as seconds since the epoch.

    >>> moment("2026-01-31T09:30:05.25Z")
    '2026-01-31 09:30:05 UTC'
    """
    seconds = datetime.fromisoformat(time).timestamp() if isinstance(time, str) else time
    return f"{datetime.fromtimestamp(min(seconds, LAST_MOMENT), UTC):%Y-%m-%d %H:%M:%S} UTC"


def span(seconds: float) -> str:
    """Write a length of time.

    >>> [span(one).split() for one in (0.25, 90, 604_800)]
    [['250', 'ms'], ['90', 's'], ['7', 'd']]
    """
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "ms")
    unit = next((whole for whole, size in _UNITS.items() if seconds == size), unit)
    return f"{seconds / _UNITS[unit]:.3g}\N{NO-BREAK SPACE}{unit}"
