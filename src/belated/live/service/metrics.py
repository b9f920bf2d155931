"""Prometheus metrics. No caller can make the number of labels grow without bound."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from belated.core.errors import BelatedError
from belated.live.engine import Engine
from belated.live.reports.wording import COUNTS, PERIOD_COUNTS
from belated.live.service.waiting import in_read_pool

# These bound the number of series.
MOST_LEARNERS = 100
MOST_ACTIONS = 20  # of each learner
# Seconds to wait for the list of learners, and for new counts. A scrape has 10 by default.
_DATABASE_TIMEOUT, _COUNT_TIMEOUT = 5, 2
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """This process's requests, and the state of the learners."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        seconds = Histogram(
            "belated_request_seconds",
            "Time to answer a request.",
            ["route", "status"],
            registry=self._registry,
            buckets=_BUCKETS,
        )
        self._series = cache(seconds.labels)
        self._known: dict[str, dict[str, Any]] = {}  # each learner's latest counts
        self._counting: asyncio.Task[None] | None = None

    def observe(self, route: str, status: int, seconds: float) -> None:
        """Count one answer."""
        self._series(route, status).observe(seconds)

    async def text(self, engine: Engine) -> bytes:
        """Return every metric. Learners that are slow to count are given as they were last."""
        try:
            async with asyncio.timeout(_DATABASE_TIMEOUT):
                names = (await in_read_pool(engine.names))[:MOST_LEARNERS]
        except (BelatedError, TimeoutError):
            return generate_latest(self._registry) + generate_latest(_Learners(False, []))
        if self._counting is None or self._counting.done():
            self._counting = asyncio.create_task(self._count(engine, names))
        await asyncio.wait([self._counting], timeout=_COUNT_TIMEOUT)
        self._known = {name: self._known[name] for name in names if name in self._known}
        learners = _Learners(True, [*self._known.values()])
        return generate_latest(self._registry) + generate_latest(learners)

    async def _count(self, engine: Engine, names: Sequence[str]) -> None:
        for name in names:
            try:
                counts = await in_read_pool(engine.counts, name)
                self._known[name] = counts | {"actions": counts["actions"][:MOST_ACTIONS]}
            except BelatedError:  # an absent series can raise an alert, and a frozen one cannot
                self._known.pop(name, None)


@dataclass
class _Learners(Collector):
    up: bool
    statuses: Sequence[dict[str, Any]]

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("belated_database_up", "1 if the database answered.", int(self.up))
        # Gauges, since forgetting a subject lowers them. Each kind of learner has its own.
        for key, meaning in (PERIOD_COUNTS | COUNTS).items():
            yield self._gauge(key, meaning, [status.get(key) for status in self.statuses])
        warnings = [len(status["warnings"]) for status in self.statuses]
        yield self._gauge("warnings", "Warnings in the status.", warnings)
        owed = [status["vacuum_owed"] for status in self.statuses]
        yield GaugeMetricFamily("belated_vacuum_owed", "1 if a VACUUM is owed.", int(any(owed)))
        chosen = GaugeMetricFamily(
            "belated_action_decisions", "Decisions for an action.", labels=["learner", "action"]
        )
        for status in self.statuses:
            for one in status["actions"]:
                chosen.add_metric([status["name"], one["action"]], one["decisions"])
        yield chosen

    def _gauge(self, key: str, meaning: str, values: Sequence[float | None]) -> Metric:
        gauge = GaugeMetricFamily(f"belated_{key}", meaning, labels=["learner"])
        for status, value in zip(self.statuses, values, strict=True):
            if value is not None:
                gauge.add_metric([status["name"]], value)
        return gauge
