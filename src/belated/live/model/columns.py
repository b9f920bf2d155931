"""From the log's records to the columns that the reward model takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from belated.live.store.log import Record
from belated.rewards.columns import Decisions
from belated.rewards.sample import Ranks


def name_of(action: Any) -> str:
    """Return the name of an action, which may have features."""
    return action if isinstance(action, str) else str(action["id"])


def context_of(request: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a decision knew: its context, and its journey's earlier actions."""
    earlier = {f"step {step + 1}": name for step, name in enumerate(request.get("earlier", ()))}
    return dict(request.get("context", {}), **{"": earlier})  # no key of the user's is empty


def decisions_of(
    records: Sequence[Record], rewards: Sequence[Sequence[tuple[float, float]]]
) -> Decisions:
    """Return some decisions, with the age and amount of each of their rewards."""
    contexts, chosen = (context_of(one.request) for one in records), map(_chosen, records)
    return Decisions.of(contexts, chosen, [one.row.at for one in records], rewards)


def ranks_of(records: Sequence[Record]) -> Ranks:
    """Return what decides whether the sample keeps each decision."""
    return Ranks(
        np.array([one.row.number for one in records], np.int64),
        np.array([1 / (one.row.probability or 1) for one in records]),
        np.array([float(bool(one.rewards)) for one in records]),
    )


def _chosen(record: Record) -> Any:
    return next(one for one in record.request["actions"] if name_of(one) == record.row.action)
