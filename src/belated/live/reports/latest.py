"""A learner's latest decisions, and the model's estimates and drivers over their contexts."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from belated.core.arrays import Floats
from belated.live.api.fields import rounded
from belated.live.model.fitter import Fit
from belated.live.model.sampler import model_context
from belated.live.store.log import PAGE, EventLog
from belated.live.store.rows import Record
from belated.rewards import drivers
from belated.rewards.columns import SHORTEST_EMBEDDING, Values, of_actions, of_contexts

# These bound the cost of a status, whatever the size of the log.
_CONTEXTS = 200  # latest decisions, over whose contexts the status averages its estimates
_MOST_SIZE = 20_000_000  # characters of their requests
_MOST_CONTEXTS = 1000  # in any one estimate
_MOST_PAIRS = 20_000  # of a context and an action, in any one estimate
_RIVALS = 20  # most shown actions, among which the drivers are measured
# Below these, an importance is noise.
_LEAST_LOSS = 0.005  # what shuffling the keys loses in all, as a share of the mean reward
_LEAST_DRIVER = 0.02  # one key's share of that loss


class Latest(NamedTuple):
    """Some decisions, from the latest back. There may be none."""

    records: list[Record]
    requests: list[dict[str, Any]]

    @classmethod
    def of(cls, log: EventLog, count: int = _CONTEXTS) -> Self:
        """Read up to `count` decisions, so that the cost does not grow with the log."""
        ids = [id for *_, id in log.dated((math.inf, 0), -math.inf, count, backwards=True)]
        pages = (log.decisions(ids[first : first + PAGE]) for first in range(0, len(ids), PAGE))
        records, size, sets = list[Record](), 0, set[int]()
        for record in (one for some in pages for page in some for one in page):
            records.append(record)
            size += len(record.row.request) if id(record.offered) in sets else record.row.size
            sets.add(id(record.offered))
            if size > _MOST_SIZE:
                break
        return cls(records, [one.request for one in records])

    def take(self, places: Sequence[int]) -> "Latest":
        """Return the decisions at these positions."""
        return Latest([self.records[at] for at in places], [self.requests[at] for at in places])

    def shown(self) -> Counter[str]:
        """Count the slots that each action filled."""
        return Counter(name for one in self.records if one.active for name, _ in one.row.slots)

    def offered(self) -> dict[str, Any]:
        """Return each action as it was last offered."""
        actions: dict[str, Any] = {}
        for offered in reversed(dict.fromkeys(one.offered for one in self.records)):
            actions |= offered.by_name
        return actions

    def estimates(self, fit: Fit, costs: Mapping[str, float]) -> list[dict[str, float | None]]:
        """Return each action's net reward and interval, averaged over the same contexts.

        `costs` has the actions' names, each with the cost to use if none of these decisions offered
        it.
        """
        if not costs:
            return []
        some = self._thinned(min(_MOST_PAIRS // len(costs), _MOST_CONTEXTS))
        gross = fit.models[0].averages(some._contexts(), self._actions(fit, [*costs]))
        rows = np.subtract(gross, some._costs(costs).mean(axis=0)).T
        return [
            dict(zip(("estimate", "low", "high"), map(rounded, row), strict=True)) for row in rows
        ]

    def drivers(self, fit: Fit, costs: Mapping[str, float]) -> list[dict[str, Any]]:
        """Return the keys that drive the choice, with their permutation importances.

        `costs` lists the actions from the most shown down.
        """
        offered, model = self.offered(), fit.models[0]
        names = [name for name in costs if name in offered][:_RIVALS]
        if len(names) < 2 or not model.informed:
            return []
        contexts, actions = self._contexts(), self._actions(fit, names)
        paid = self._costs({name: costs[name] for name in names})
        losses = drivers.drivers(model, contexts, actions, np.random.default_rng(0), paid)
        total, size = sum(losses.values()), np.abs(model.estimates(contexts, actions).means).mean()
        ranked = sorted(losses, key=lambda key: -losses[key]) if total > _LEAST_LOSS * size else []
        return [
            {"key": key.removeprefix("."), "importance": rounded(losses[key] / total)}
            for key in ranked
            if losses[key] > _LEAST_DRIVER * total
        ]

    def _thinned(self, most: int) -> "Latest":
        count = len(self.records)
        return self.take(range(0, count, math.ceil(count / most) or 1))

    def _contexts(self) -> Values:
        return of_contexts(
            [*map(model_context, self.requests, (one.earlier for one in self.records))] or [{}]
        )

    def _costs(self, otherwise: Mapping[str, float]) -> Floats:
        """Return each action's cost in each decision, or its mean cost where not offered."""
        sets = [one.offered for one in self.records]
        by_set = {
            one: [one.cost(name) if name in one.by_name else np.nan for name in otherwise]
            for one in set(sets)
        }
        costs = np.ma.masked_invalid([by_set[one] for one in sets] or [[*otherwise.values()]])
        return np.asarray(costs.filled(costs.mean(axis=0).filled([*otherwise.values()])))

    def _actions(self, fit: Fit, names: list[str]) -> Values:
        """Return each action with its features: as lately offered, or else as last chosen."""
        recent = self.offered()
        offered = of_actions(recent.get(name, name) for name in names)
        older = {hash: offered.size + place for place, hash in enumerate(fit.chosen.names.tolist())}
        pairs = enumerate(zip(names, offered.names.tolist(), strict=True))
        rows = [at if name in recent else older.get(hash, at) for at, (name, hash) in pairs]
        return Values.joined([offered, fit.chosen]).take(np.array(rows))


def flattened(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield a context's values with their paths. A list of tags is one; embeddings are left out."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from flattened(part, (*path, key))
    elif not isinstance(value, list) or all(isinstance(item, str) for item in value):
        yield path, value
    elif len(value) < SHORTEST_EMBEDDING:
        for place, part in enumerate(value):
            yield from flattened(part, (*path, place))


def key_of(path: tuple[Any, ...]) -> str:
    """Return a path as the status names it, such as `user.age`."""
    return ".".join(map(str, path))
