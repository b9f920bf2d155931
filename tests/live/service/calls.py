"""A call of every route in the OpenAPI file, and all that a SQLite file holds."""

import sqlite3
from contextlib import closing
from typing import Any, NamedTuple

# Each of these needs what the ones before have made, and the last ones undo it.
FIRST = ["create", "decide", "personalizer_rank_slots"]
LAST = ["withdraw", "forget", "delete"]


class Call(NamedTuple):
    name: str
    method: str
    path: str
    parameters: dict[str, str]
    body: Any

    @property
    def url(self):
        query = {"delete": "?confirm={name}", "lookup_subject": "?subject={subject}"}
        return (self.path + query.get(self.name, "")).format(**self.parameters)


def examples(whole, learner):
    """Return each route's example, in an order in which all of them succeed."""
    calls = []
    for path, methods in whole["paths"].items():
        id = "slots-1" if "multislot" in path else "visit-1"
        parameters = {"name": learner, "id": id, "subject": "ann", "journey": "trip"}
        for method, route in methods.items():
            name, content = route["operationId"], route.get("requestBody", {}).get("content")
            body = content and content["application/json"]["example"]
            if name == "decide":
                body = body | {"journey": "trip", "subject": "ann"}
            if name == "total":  # which only a learner with a period takes
                daily = parameters | {"name": f"{learner}-daily"}
                settings = {"window": "30d", "period": "1d"}
                calls.append(Call("create", "put", "/v1/learners/{name}", daily, settings))
                calls.append(Call(name, method, path, daily, body))
            else:
                calls.append(Call(name, method, path, parameters, body))
    places = {name: place for place, name in enumerate([*FIRST, None, *LAST])}
    return sorted(calls, key=lambda call: places.get(call.name, places[None]))


def stored(sqlite):
    """Return the rows of the learners and their events."""
    with closing(sqlite3.connect(sqlite)) as database:
        return [
            database.execute(f"SELECT * FROM {one}").fetchall() for one in ("learners", "events")
        ]
