"""Formats a status, a lookup and predictions for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from belated.core.errors import quote
from belated.display.table import estimate, render, rounded
from belated.live.api.fields import format_span
from belated.live.reports import wording
from belated.live.reports.explain import PAGE_OF_SUBJECT
from belated.live.reports.latest import flattened, key_of
from belated.live.reports.wording import COUNTS, moment, plain, share

Found = Mapping[str, Any]

_WIDTH = 100
_ESTIMATE = "estimate", "95% interval"
_EFFECT = ["action", "periods", "adds", "95% interval", "clear"]


def status(found: Found, by: str | None) -> Iterator[str]:
    """Yield the paragraphs of a status."""
    yield from _of_totals(found) if found["period"] else _of_rewards(found, by)
    yield from (f"Warning: {warning}" for warning in found["warnings"])


def _of_totals(found: Found) -> Iterator[str]:
    period, window, counts = (
        format_span(found["period"]),
        format_span(found["window"]),
        wording.PERIOD_COUNTS,
    )
    yield f"{found['name']}: period {period} ({found['timezone']}), window {window}"
    yield textwrap.fill(" ".join(wording.period_verdict(found)), _WIDTH)
    yield render(list(counts), [[f"{found[key]:,}" for key in counts]], left=0)
    if rows := [_effect(one) for one in found["actions"]]:
        yield render(_EFFECT, rows, left=1)
    segments = found.get("segments", ())
    if rows := [[state["value"], *_effect(one)] for state in segments for one in state["actions"]]:
        yield render(["state", *_EFFECT], rows, left=2)
    if found["lag"]:
        yield wording.lag(found)
    if rows := [[one["state"] or "all", one["action"], one["until"]] for one in found["held"]]:
        yield render(["state", "holds", "chooses again"], rows, left=3)


def _effect(one: Found) -> list[str]:
    return [one["action"], f"{one['periods']:,}", *_cells(one), "yes" if one["clear"] else "no"]


def _of_rewards(found: Found, by: str | None) -> Iterator[str]:
    settings = [f"window {format_span(found['window'])}"]
    settings += [f"horizon {found['horizon']}"] * bool(found["horizon"])
    settings += [f"holdout {share(found['holdout'])}"] * bool(found["holdout"])
    lengths = (key for key in ("half_life", "retention") if found[key])
    settings += [f"{key.replace('_', '-')} {format_span(found[key])}" for key in lengths]
    yield f"{found['name']}: {', '.join(settings)}"
    yield textwrap.fill(" ".join(wording.verdict(found)), _WIDTH)
    yield render(list(COUNTS), [[f"{found[key]:,}" for key in COUNTS]], left=0)
    if actions := found["actions"]:
        rows = [[one["action"], f"{one['decisions']:,}", *_cells(one)] for one in actions]
        yield render(["action", "decisions", *_ESTIMATE], rows, left=1)
        if actions[0]["estimate"] is None:
            yield wording.awaited(found)
        elif found["provisional"]:
            yield "No window has closed yet, so estimates cover only the ages seen so far."
    if found["drivers"]:
        keys = ", ".join(
            f"{quote(one['key'])} ({one['importance']:.0%})" for one in found["drivers"]
        )
        yield f"The choices are driven by {keys}." + " --by KEY shows how." * (by is None)
    if by is not None:
        yield _segments(by, found["segments"])
    if delays := [one for one in found["delays"] if one["rewards"]]:
        rows = [[format_span(one["up_to"]), f"{one['rewards']:,}"] for one in delays]
        yield render(["delay up to", "rewards"], rows, left=1)
    if lift := found["lift"]:
        value, interval = _cells(lift, "lift")
        yield (
            f"Lift over the holdout: {value} a {'journey' if found['horizon'] else 'decision'} "
            f"(95% interval: {interval}); the learner earns {estimate(lift['learner'])}, and the "
            f"holdout {estimate(lift['holdout'])}."
        ) + " Provisional: most decisions can still earn more." * lift["provisional"]
    if found["stopped"]:
        yield f"Warning: {wording.stopped(found)}"


def decision(found: Found) -> str:
    """Return a table of a lookup."""
    slots = found["ranking"] or [found]
    rows = [[key, found[key]] for key in ("subject", "journey") if found[key]]
    rows += [["for state", found["state"]]] * bool(found["state"])
    rows += [["at", moment(found["at"])], ["state", _state(found)]]
    rows += [["offered", one if isinstance(one, str) else one["id"]] for one in found["actions"]]
    rows += [
        ["known", f"{key_of(path)}: {plain(one)}"] for path, one in flattened(found["context"])
    ]
    for one in slots:
        how = (
            "elsewhere"
            if one["probability"] is None
            else f"with a chance of {share(one['probability'])}"
        )
        rows.append(["chosen", f"{one['action']}, {how}"])
    for one in found["rewards"]:
        earned = f"{plain(one['value'])} for {one['action']} at {moment(one['at'])}"
        rows.append(["late reward" if one["late"] else "reward", earned])
    return render(["id", found["id"]], rows, left=2)


def decisions(found: Sequence[Found]) -> str:
    """Return a table of a subject's decisions."""
    if not found:
        return "That subject has no decisions."
    rows = []
    for one in found:
        earned = sum(reward["value"] for reward in one["rewards"] if not reward["late"])
        rows.append([one["id"], moment(one["at"]), one["action"], _state(one), plain(earned)])
    more = f"\nThese are the latest {PAGE_OF_SUBJECT}; an export has all." * (
        len(found) == PAGE_OF_SUBJECT
    )
    return render(["id", "at", "action", "state", "reward"], rows, left=4) + more


def predictions(found: Sequence[Found]) -> str:
    """Return a table of predictions."""
    rows = [[one["action"], *_cells(one), share(one["probability"])] for one in found]
    return render(["action", *_ESTIMATE, "probability"], rows, left=1)


def _segments(key: str, segments: Sequence[Found]) -> str:
    rows = []
    for one in segments:
        value, close = "(missing)" if one["value"] is None else plain(one["value"]), ""
        if one["best"] and not one["decisive"]:
            close = one["actions"][1]["action"]
        rows.append(
            [value, one["best"] or "–", close, f"{one['decisions']:,}", *_cells(one["actions"][0])]
        )
    return render([key, "best action", "too close to call", "decisions", *_ESTIMATE], rows, left=3)


def _state(found: Found) -> str:
    marks = ["pending" if found["pending"] else "closed"]
    return ", ".join(
        marks + ["held out"] * found["held_out"] + ["not shown"] * (not found["active"])
    )


def _cells(of: Found, middle: str = "estimate") -> list[str]:
    if of["low"] is None or of["low"] == of["high"]:
        return [estimate(of[middle]), "–"]
    value, low, high = (rounded(of[key], of["high"] - of["low"]) for key in (middle, "low", "high"))
    return [value, f"{low} to {high}"]
