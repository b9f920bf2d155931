"""From the log's records to the columns that the reward model takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from belated.live.store.rows import Record
from belated.rewards.columns import POSITION, Decisions
from belated.rewards.sample import Ranks


def known(request: Mapping[str, Any], earlier: Sequence[str], slot: int = 0) -> Mapping[str, Any]:
    """Return what a choice knew: its context, its journey's earlier actions, and its slot."""
    context: Mapping[str, Any] = request.get("context", {})
    if not (earlier or "slots" in request):
        return context
    ours: dict[str, Any] = {f"step {step + 1}": name for step, name in enumerate(earlier)}
    if slot:  # the first is as a single decision
        ours[POSITION] = str(slot)
    if isinstance(places := request.get("slots"), list):
        ours["place"] = places[slot].get("features")
    return {**context, "": ours}  # no key of the user's is empty


def decisions_of(
    records: Sequence[Record], rewards: Sequence[Sequence[tuple[float, float]]]
) -> Decisions:
    """Return some decisions, with the age and amount of each of their rewards."""
    contexts = (known(one.request, one.earlier, one.slot) for one in records)
    chosen = (one.offered.by_name[one.row.action] for one in records)
    return Decisions.of(contexts, chosen, [one.row.at for one in records], rewards)


def ranks_of(records: Sequence[Record]) -> Ranks:
    """Return what decides whether the sample keeps each decision."""
    return Ranks(
        np.array([one.row.number for one in records], np.int64),
        np.array([1 / (one.row.probability or 1) for one in records]),
        np.array([float(bool(one.rewards)) for one in records]),
        np.array([one.slot for one in records], np.int64),
    )
