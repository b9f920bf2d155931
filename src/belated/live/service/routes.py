"""The routes under /v1. Each checks its body, hands it to the engine, and waits for the commit."""

import asyncio
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from belated.core.errors import quote
from belated.live.api.answers import Decision, Ranking
from belated.live.api.requests import (
    Change,
    Decide,
    DecideMany,
    Predict,
    Rank,
    Reward,
    RewardMany,
    Settings,
    SubjectReward,
    Total,
)
from belated.live.engine import Engine
from belated.live.errors import RefusalError
from belated.live.rules.entries import (
    DecisionEntry,
    FinishEntry,
    MarkEntry,
    RewardEntry,
    TotalEntry,
)
from belated.live.service import download, schema
from belated.live.service.bodies import read, read_bulk
from belated.live.service.paths import decoded
from belated.live.service.schema import described
from belated.live.service.waiting import in_read_pool, in_write_pool, result_of
from belated.live.store.rows import ACTIVATION, WITHDRAWAL

_LEARNER = "/v1/learners/{name}"
_JSON = "application/json"
_Format = Annotated[str, Query(json_schema_extra={"enum": [*download.MEDIA_TYPES]})]
_BULK_AT_ONCE = 2  # calls, since each may take ten times its body in memory


def add_routes(app: FastAPI, engine: Engine) -> None:
    """Add the routes, the busiest first, since they are tried in order."""
    bulk, downloads = asyncio.Semaphore(_BULK_AT_ONCE), asyncio.Semaphore(download.AT_ONCE)

    @app.post(_LEARNER + "/decisions", **described(201, Decide, schema.Decision))
    async def decide(name: str, request: Request) -> Response:
        """Choose an action. A retry with the same `id` returns the first answer."""
        return _created(
            await result_of(engine.submit(name, DecisionEntry.of(await read(Decide, request))))
        )

    @app.post(_LEARNER + "/decisions/{id}/rewards", **described(202, Reward, schema.Receipt))
    async def reward(name: str, id: str, request: Request) -> Response:
        """Report what a decision earned. Rewards with different keys add up."""
        body = await read(Reward, request)
        status = await result_of(engine.submit(name, RewardEntry.of(decoded(id), body)))
        return JSONResponse({"status": status}, 202)

    @app.post(_LEARNER + "/rankings", **described(201, Rank, schema.Ranking))
    async def rank(name: str, request: Request) -> Response:
        """Fill several slots with different actions. A retry returns the first answer."""
        body = await read(Rank, request)
        return _created(await result_of(engine.submit(name, DecisionEntry.of_ranking(body))))

    @app.post(
        _LEARNER + "/subjects/{subject}/rewards", **described(202, SubjectReward, schema.Receipt)
    )
    async def reward_subject(name: str, subject: str, request: Request) -> Response:
        """Credit a subject's latest active decision within the window."""
        report = RewardEntry.of_subject(decoded(subject), await read(SubjectReward, request))
        return JSONResponse({"status": await result_of(engine.submit(name, report))}, 202)

    @app.post(_LEARNER + "/totals", **described(202, Total, schema.TotalReceipt))
    async def total(name: str, request: Request) -> Response:
        """Report a period's amount, to a learner with a period. A new value corrects the last."""
        statement = TotalEntry.of(await read(Total, request))
        return JSONResponse({"status": await result_of(engine.submit(name, statement))}, 202)

    @app.post(_LEARNER + "/decisions/{id}/activate", **described(202, answer=schema.Activated))
    async def activate(name: str, id: str) -> Response:
        """Say that a deferred decision has been shown."""
        await result_of(engine.submit(name, MarkEntry.of(decoded(id), ACTIVATION)))
        return JSONResponse({"status": "activated"}, 202)

    @app.post(_LEARNER + "/decisions/{id}/withdraw", **described(202, answer=schema.Withdrawn))
    async def withdraw(name: str, id: str) -> Response:
        """Say that a decision was not acted on, even if its request has not come yet."""
        await result_of(engine.submit(name, MarkEntry.of(decoded(id), WITHDRAWAL)))
        return JSONResponse({"status": "withdrawn"}, 202)

    @app.post(_LEARNER + "/predictions", **described(200, Predict, list[schema.Prediction]))
    async def predict(name: str, request: Request) -> Response:
        """Get each action's estimate and probability in a context. Nothing is stored."""
        return JSONResponse(await in_read_pool(engine.predict, name, await read(Predict, request)))

    @app.get(_LEARNER + "/decisions/{id}", **described(200, answer=schema.Lookup))
    async def lookup(name: str, id: str) -> Response:
        """Get what a decision offered, knew, chose and earned."""
        return JSONResponse(await in_read_pool(engine.lookup, name, decoded(id)))

    @app.get(_LEARNER + "/decisions", **described(200, answer=list[schema.Lookup]))
    async def lookup_subject(name: str, subject: str = "", before: str | None = None) -> Response:
        """Get a `subject`'s latest 50 decisions. For the next, give the last id as `before`."""
        return JSONResponse(await in_read_pool(engine.lookup_subject, name, subject, before))

    @app.post(_LEARNER + "/journeys/{journey}/finish", **described(202, answer=schema.Finished))
    async def finish(name: str, journey: str) -> Response:
        """Mark a journey as ended. It takes no more steps."""
        await result_of(engine.submit(name, FinishEntry.of(decoded(journey))))
        return JSONResponse({"status": "finished"}, 202)

    @app.post(_LEARNER + "/decision-batches", **described(201, DecideMany, list[schema.Decision]))
    async def decide_many(name: str, request: Request) -> Response:
        """Choose for each context. A retry returns the first answers, and finishes the rest."""

        def answer(body: DecideMany) -> str:
            columns = body.contexts, body.ids, body.subjects
            return engine.decide_many(name, body.actions, *columns, body.default).write_json()

        async with bulk:
            text = await in_write_pool(answer, await read_bulk(DecideMany, request))
        return Response(text, 201, media_type=_JSON)

    @app.post(_LEARNER + "/reward-batches", **described(202, RewardMany, list[schema.Outcome]))
    async def reward_many(name: str, request: Request) -> Response:
        """Report many rewards. The answer has each row's status."""
        async with bulk:
            body = await read_bulk(RewardMany, request)
            statuses = await in_write_pool(engine.reward_many, name, body.rows)
        return Response(to_json(statuses), 202, media_type=_JSON)

    @app.get(_LEARNER + "/export", **schema.described_file(download.MEDIA_TYPES.values()))
    async def export(name: str, format: _Format = "parquet") -> Response:
        """Apply the retention, and download a row for each decision, slot or period."""
        return download.Download(engine, name, format, downloads)

    @app.delete(_LEARNER + "/subjects/{subject}", **described(204))
    async def forget(name: str, subject: str) -> Response:
        """Erase a subject's decisions from the log. The model follows within seconds."""
        await in_write_pool(engine.forget, name, decoded(subject))
        return Response(status_code=204)

    @app.put(_LEARNER, **described(201, Settings, Settings, or_else=200))
    async def create(name: str, request: Request) -> Response:
        """Create a learner. The answer is 200 if it exists with these settings."""
        settings = await read(Settings, request)
        created = await in_write_pool(engine.open, name, settings)
        return JSONResponse(dict(settings), 201 if created else 200)

    @app.patch(_LEARNER, **described(200, Change, Settings))
    async def change(name: str, request: Request) -> Response:
        """Change the window, holdout, half-life, retention or exploration."""
        return JSONResponse(await in_write_pool(engine.change, name, await read(Change, request)))

    @app.get(_LEARNER, **described(200, answer=schema.Status | schema.PeriodStatus))
    async def status(name: str, by: str | None = None) -> Response:
        """Get the counts, estimates, lift and warnings. `by` a key, it has `segments` too."""
        return JSONResponse(await in_read_pool(engine.status, name, by))

    @app.delete(_LEARNER, **described(204))
    async def delete(name: str, confirm: str = "") -> Response:
        """Delete a learner, with all of its decisions and rewards. `confirm` repeats its name."""
        if confirm != name:
            raise RefusalError(
                f"deleting {quote(name)} cannot be undone; repeat its name in ?confirm= to go on"
            )
        await in_write_pool(engine.delete, name)
        return Response(status_code=204)

    @app.get("/v1/learners", **described(200, answer=list[schema.Listed]))
    async def learners() -> Response:
        """List the learners in order of name, with their settings."""
        return JSONResponse(await in_read_pool(engine.listed))


def _created(choice: Decision | Ranking) -> Response:
    return Response(to_json(vars(choice)), 201, media_type=_JSON)
