"""Warnings about what an evaluation rests on."""

from collections import defaultdict
from collections.abc import Iterator

from belated.core.errors import quote
from belated.offline.evaluation import balance
from belated.offline.evaluation.findings import FEWEST_ROWS, Findings, Obstacle, Valued
from belated.tables.names import listed

_HEAVY, _UNEVEN = 20.0, 0.2  # the even split's largest weight, and its effective share of the rows
_MOST_GAPS = 5  # policies that each get a warning of their own


def diagnostics(found: Findings) -> Iterator[str]:
    """Yield a sentence for each assumption, and for each reason why a policy has no verdict."""
    yield from found.warnings
    if found.misfit:
        layout = found.logging.layout
        yield balance.warning(found.misfit, layout.probability if layout else None)
    blocked = defaultdict[Obstacle, list[Valued]](list)
    for one in found.policies.values():
        if one.obstacle and one.obstacle != "misfit" and one.name != "logged":
            blocked[one.obstacle].append(one)
    # The user's own policies come last, and matter most.
    gaps = [one for one in reversed(blocked.pop("overlap", [])) if one.name != "even"]
    for one in gaps[:_MOST_GAPS]:
        yield (
            f"{quote(one.name)} picks an action that was never logged in such contexts{one.where}. "
            "Its value there is the model's guess, so it gets no verdict."
        )
    if rest := [one.name for one in gaps[_MOST_GAPS:]]:
        yield f"The same holds for {listed(rest)}."
    for obstacle, some in blocked.items():
        yield f"No verdict on {listed([one.name for one in some])}: {_reason(obstacle)}."
    yield from _about_weights(found)


def _reason(obstacle: Obstacle) -> str:
    if obstacle == "young":
        return "an action was not watched for as long as its outcomes may take"
    if obstacle == "rows":
        return f"there are fewer than {FEWEST_ROWS} effective rows, or subjects"
    return (
        f"the log agrees with it far {'more' if obstacle == 'heavy' else 'less'} often than the "
        "propensities imply. Either they are wrong, or it uses something that they do not, such as "
        "the logged action or its outcome"
    )


def _about_weights(found: Findings) -> Iterator[str]:
    logging, size = found.logging, found.feedback.size
    weights = 1 / (logging.propensities * found.feedback.offered.sum(axis=1))
    kish = weights.sum() ** 2 / (weights @ weights)
    if weights.max() > _HEAVY or kish < _UNEVEN * size:
        yield (
            f"The weights are uneven: for an even split, one row counts {weights.max():,.0f} "
            f"times, and the {size:,} rows are worth {kish:,.0f}. Rare choices move the estimates."
        )
    if fitted := int(logging.fitted.sum()):
        whose = (
            "The log has no propensities"
            if fitted == size
            else f"Propensities are missing in {fitted:,} of the rows"
        )
        known = ["the context"] * bool(len(found.feedback.contexts.entries.data))
        known += ["the date"] * ("decided" in found.feedback.log.decisions)
        assumed = "the actions were assigned at random"
        if known:
            assumed = f"nothing but {' and '.join(known)} bore on both the action and the outcome"
        yield (
            f"{whose}, so they were fitted. That assumes that {assumed}. Otherwise an action that "
            "went to likelier cases looks better than it is."
        )
