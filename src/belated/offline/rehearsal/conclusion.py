"""Say in plain words what a rehearsal shows, and no more than it shows."""

from belated.display.table import rounded
from belated.offline.rehearsal.result import Rehearsal


def conclusion(result: Rehearsal) -> str:
    """Compare the default learner with the logged mix, and then with the other two rules."""
    gain, half = result.gain("model")
    # Resampling makes equal actions differ, and a learner then gains on nearly every seed.
    # So the log itself has to show a difference first.
    if result.doubt and not (result.doubt.allows_loss and gain < -half):
        return f"{result.doubt.reason} Any gain shown for learning may be chance."
    if abs(gain) <= half:
        verdict = (
            "The actions differ, but there is no clear difference between learning (model) and "
            f"the logged mix: {amount(gain, half, signed=True)}."
        )
    else:
        logged = abs(result.value("logged")[0])
        share = f" ({gain / logged:+.1%})" if logged else ""
        verdict = (
            f"Learning (model) would have done {'better' if gain > 0 else 'worse'} than the "
            f"logged mix, by {amount(abs(gain), half)}{share}."
        )
    rules = ("wait", "zero") if result.log.timed else ()
    return " ".join([verdict, *(_against(result, rule) for rule in rules)])


def amount(value: float, half: float, *, signed: bool = False) -> str:
    """Write a total and its interval, to no more places than the interval can bear.

    >>> amount(123.456, 45.678, signed=True), amount(0.5, 0.25)
    ('+123 ± 46', '0.50 ± 0.25')
    """
    return f"{rounded(value, 2 * half, signed=signed and value > 0)} ± {rounded(half, 2 * half)}"


def _against(result: Rehearsal, rule: str) -> str:
    gain, half = result.gain("model", over=rule)
    if abs(gain) <= half:
        return f"Between model and {rule} there is no clear difference."
    return f"Model {'beats' if gain > 0 else 'trails'} {rule} by {amount(abs(gain), half)}."
