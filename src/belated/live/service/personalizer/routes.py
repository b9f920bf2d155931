"""The six routes. An event is a decision, and only its first reward counts."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from belated.core.errors import quote
from belated.live.api.names import id_of
from belated.live.engine import Engine
from belated.live.errors import ConflictError, NotFoundError
from belated.live.rules.entries import DecisionEntry, MarkEntry, RewardEntry
from belated.live.service import schema
from belated.live.service.bodies import read
from belated.live.service.paths import decoded
from belated.live.service.personalizer.requests import (
    EventReward,
    RankEvent,
    RankSlots,
    SlotRewards,
)
from belated.live.service.waiting import in_quick_pool, result_of
from belated.live.store.rows import ACTIVATION
from belated.tables.names import listed

_ROOT = "/v1/learners/{name}/personalizer"
_described = partial(schema.described, error=schema.EventError)


def add_personalizer(app: FastAPI, engine: Engine) -> None:
    """Add the routes. `paths` has taken any version out of a request's path."""

    @app.post(_ROOT + "/rank", **_described(201, RankEvent, schema.RankedEvent))
    async def personalizer_rank(name: str, request: Request) -> Response:
        """Choose an action, as Azure Personalizer's Rank does."""
        event = await read(RankEvent, request)
        chances = await in_quick_pool(engine.chances, name, body := event.decide())
        made = await result_of(engine.submit(name, DecisionEntry.of(body)))
        ranking = _ranking(made.action, made.probability, chances)
        ranking |= {one.id: 0.0 for one in event.actions if one.id not in ranking}
        ranked = [{"id": action, "probability": chance} for action, chance in ranking.items()]
        answer = {"ranking": ranked, "eventId": made.id, "rewardActionId": made.action}
        return JSONResponse(answer, 201)

    @app.post(_ROOT + "/events/{id}/reward", **_described(204, EventReward))
    async def personalizer_reward(name: str, id: str, request: Request) -> Response:
        """Report what an event earned. A second reward is dropped."""
        id, body = id_of("the eventId", decoded(id)), await read(EventReward, request)
        try:
            await result_of(engine.submit(name, RewardEntry(id, body.value)))
        except ConflictError:  # it has a reward already, unless it has several slots
            with suppress(NotFoundError):
                if len((await in_quick_pool(engine.record, name, id)).row.slots) > 1:
                    raise ConflictError(
                        f"{quote(id)} has several slots; reward it under multislot/events"
                    ) from None
        return Response(status_code=204)

    @app.post(_ROOT + "/multislot/rank", **_described(201, RankSlots, schema.RankedSlots))
    async def personalizer_rank_slots(name: str, request: Request) -> Response:
        """Choose an action for each slot, as Azure Personalizer's multi-slot Rank does."""
        event = await read(RankSlots, request)
        ranking = await result_of(engine.submit(name, event.ask()))
        slots = [
            {"id": slot.id, "rewardActionId": action}
            for slot, action in zip(event.slots, ranking.actions, strict=True)
        ]
        return JSONResponse({"slots": slots, "eventId": ranking.id}, 201)

    @app.post(_ROOT + "/multislot/events/{id}/reward", **_described(204, SlotRewards))
    async def personalizer_reward_slots(name: str, id: str, request: Request) -> Response:
        """Report what some slots earned. A slot's second reward is dropped."""
        id, body = id_of("the eventId", decoded(id)), await read(SlotRewards, request)
        shown, values = await in_quick_pool(_shown, engine, name, id), dict[str, float]()
        for one in body.reward:
            if one.slot_id not in shown:
                raise ConflictError(
                    f"{quote(id)} has no slot {quote(one.slot_id)}; give one of {listed([*shown])}"
                )
            values.setdefault(shown[one.slot_id], one.value)
        reports = [RewardEntry(id, value, action=action) for action, value in values.items()]
        waits = [result_of(future) for future in [engine.submit(name, one) for one in reports]]
        for answer in await asyncio.gather(*waits, return_exceptions=True):
            if isinstance(answer, BaseException) and not isinstance(answer, ConflictError):
                raise answer
        return Response(status_code=204)

    async def activate(name: str, id: str) -> Response:
        """Say that an event with `deferActivation` has been shown."""
        await result_of(
            engine.submit(name, MarkEntry(id_of("the eventId", decoded(id)), ACTIVATION))
        )
        return Response(status_code=204)

    for path, route in ("", "personalizer_activate"), ("/multislot", "personalizer_activate_slots"):
        app.post(_ROOT + path + "/events/{id}/activate", name=route, **_described(204))(activate)


def _ranking(chosen: str, probability: float, chances: Mapping[str, float]) -> dict[str, float]:
    """Return the chosen action's probability, then the others' from the likeliest down.

    The others are rescaled to share the rest, since the model may have changed since the choice.

    >>> _ranking("a", 0.5, {"a": 0.0, "b": 0.25, "c": 0.75})
    {'a': 0.5, 'c': 0.375, 'b': 0.125}
    """
    others = sorted((one for one in chances if one != chosen), key=lambda one: -chances[one])
    total = sum(chances[one] for one in others)
    return {chosen: probability} | {
        one: (1 - probability) * (chances[one] / total if total else 1 / len(others))
        for one in others
    }


def _shown(engine: Engine, name: str, id: str) -> dict[str, str]:
    """Return the action in each of an event's slots, by the slot's id."""
    record = engine.record(name, id)
    if not isinstance(places := record.request.get("slots"), list):
        raise ConflictError(
            f"{quote(id)} did not come from multislot/rank, so its slots have no ids; "
            "reward it as it was asked for"
        )
    return {
        place["id"]: action for place, (action, _) in zip(places, record.row.slots, strict=True)
    }
