"""`belated status`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from belated.cli import flags
from belated.core.errors import BelatedError

if TYPE_CHECKING:
    from belated.live.engine import Engine


def command(
    database: flags.Database,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The learner. [default: all of them]")
    ] = None,
    as_json: flags.Json = False,
    by: Annotated[
        str | None,
        Option("--by", metavar="KEY", help="Show the best action for each value of a key."),
    ] = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="Show one decision.")] = None,
    subject: Annotated[
        str | None,
        Option("--subject", metavar="SUBJECT", help="Show a subject's latest decisions."),
    ] = None,
    predict: Annotated[
        str | None,
        Option(
            "--predict", metavar="JSON", help="Show what a context would earn, and store nothing."
        ),
    ] = None,
) -> None:
    """Show what live learners have decided, and what they have learned."""
    from belated.live.engine import Engine
    from belated.live.reports import text
    from belated.live.transfer.export import only_learner

    if sum(one is not None for one in (by, id, subject, predict)) > 1:
        raise BelatedError("--by, --id, --subject and --predict ask different things; give one")
    with Engine(database, create=False, housekeeping=False) as engine:
        found: Any
        if id is not None:
            found = engine.lookup(name := name or only_learner(engine.database), id)
            parts = [text.decision(found)]
            if not engine.settings(name).period:
                now = _predictions(engine, name, found["actions"], found["context"])
                parts += ["What the model now makes of that context:", text.predictions(now)]
        elif subject is not None:
            found = engine.lookup_subject(name or only_learner(engine.database), subject)
            parts = [text.decisions(found)]
        elif predict is not None:
            name = name or only_learner(engine.database)
            found = _predictions(engine, name, engine.offered(name), _context(predict))
            parts = [text.predictions(found)]
        else:
            name = only_learner(engine.database) if name is None and by is not None else name
            every = [engine.status(one, by) for one in (engine.names() if name is None else [name])]
            parts = [part for one in every for part in text.status(one, by)]
            found = every[0] if len(every) == 1 else every
    shown = "\n\n".join(parts) or "This database has no learners yet."
    typer.echo(json.dumps(found, indent=2) if as_json else shown)


def _context(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise BelatedError(
            '--predict is not JSON; give a context such as {"country": "DE"}'
        ) from None


def _predictions(engine: "Engine", name: str, actions: Any, context: Any) -> list[dict[str, Any]]:
    from belated.live.api.requests import Predict, parse

    if not actions:
        raise BelatedError("the learner has no decision yet, so no actions to predict; make one")
    return engine.predict(name, parse(Predict, {"actions": actions, "context": context}))
