"""A status in plain words, for the page and the command alike."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from belated.core.errors import quote
from belated.live.reports.wording import amount, moment, percent, share, span

_MOST_DEFAULTS = 3
_HEADLINES = {
    "better": "The learner is doing better than the holdout.",
    "worse": "The learner is doing worse than the holdout.",
    "unclear": "It is not yet clear whether the learner beats the holdout.",
}


def verdict(status: Mapping[str, Any]) -> tuple[str, str]:
    """Return a headline, and the sentences that support it."""
    if not (lift := status["lift"]):
        if 0 < status["holdout"] < 1:
            return "No verdict yet.", "It needs decisions by both the learner and the holdout."
        return "No verdict: there is nothing to compare the learner with.", (
            "Set a holdout, such as 0.1. That share of the decisions then keeps your old rule, "
            "which shows what learning earns."
        )
    holdout = f"The holdout, which the learner leaves alone, {_gets(status['defaults'])}."
    if not 0 < status["holdout"] < 1:
        holdout = (
            f"The holdout is now {share(status['holdout'])}, so this is only of earlier decisions."
        )
    sentences = _size(status), _doubt(status), holdout
    return _HEADLINES[lift["verdict"]], " ".join(sentences)


def stopped(status: Mapping[str, Any]) -> str:
    """Return the warning for a learner whose decisions have stopped."""
    return (
        f"Decisions have stopped: the last was at {moment(status['last_decision'])}, and earlier "
        "pauses were far shorter. Check the application that asks for them."
    )


def awaited(status: Mapping[str, Any]) -> str:
    """Say when a learner that has no estimates will have them."""
    return f"Estimates will come with the first reward, or else when {_first_close(status)}."


def _size(status: Mapping[str, Any]) -> str:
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


def _doubt(status: Mapping[str, Any]) -> str:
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


def _first_close(status: Mapping[str, Any]) -> str:
    if not (status["provisional"] and status["first_decision"]):
        return f"a decision's window closes, after {span(status['window'])}"
    closes = datetime.fromisoformat(status["first_decision"]).timestamp() + status["window"]
    return f"the first window closes, at {moment(closes)}"


def _gets(defaults: list[str | None]) -> str:
    if defaults in ([], [None]):
        return "gets a choice at random" if defaults else "gets whichever default you give"
    if len(defaults) == 1:
        return f"gets your default, {quote(defaults[0])}"
    names = [quote(one) if one else "a choice at random" for one in defaults[:_MOST_DEFAULTS]]
    return f"gets your default, such as {' or '.join(names)}"
