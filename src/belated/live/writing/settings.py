"""Creating a learner, and changing its settings."""

import uuid
from typing import Any

from belated.core.errors import quote
from belated.live.api.requests import Change, Settings, parse
from belated.live.errors import ConflictError, NotFoundError, RefusalError, UnavailableError
from belated.live.store import snapshots
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_row
from belated.live.store.rows import encoded


def create_learner(database: Database, name: str, settings: Settings, salt: str) -> bool:
    """Create a learner, and return True; or return False if it exists with these settings."""
    if _exists(database, name, settings):
        return False
    counters = dict.fromkeys(("last_event", "last_stamp", "duplicates", "generation"), 0)
    row = {"name": name, "settings": encoded(dict(settings)), "salt": salt, "uid": uuid.uuid4().hex}
    try:
        with database.writing() as transaction:
            transaction.insert("learners", [*row, *counters], [[*row.values(), *counters.values()]])
    except UnavailableError:  # perhaps because another process has just created it
        if _exists(database, name, settings):
            return False
        raise
    return True


def change_settings(database: Database, name: str, request: Change) -> dict[str, Any]:
    """Change some settings, and return them all."""
    changes = {field: getattr(request, field) for field in request.model_fields_set}
    if any(changes.get(field, 1) is None for field in ("window", "holdout", "explore")):
        raise RefusalError(
            "only half_life and retention can be null; leave out a setting to keep it"
        )
    with database.writing() as transaction:
        learner = learner_row(transaction, name, lock=True)
        after = dict(parse(Settings, (before := dict(learner.settings)) | changes))
        if after != before:
            transaction.run(
                "UPDATE learners SET settings = ?, generation = generation + 1 WHERE id = ?",
                *(encoded(after), learner.id),
            )
        if after["window"] != before["window"]:
            snapshots.store(transaction, learner.id, snapshots.TALLIES, None)
    return after


def _exists(database: Database, name: str, settings: Settings) -> bool:
    """Say whether the learner exists, and refuse it if its settings are not these."""
    try:
        log = EventLog.find(database, name)
    except NotFoundError:
        return False
    for field, stored in log.settings:
        if stored != getattr(settings, field):
            can_change = field in Change.model_fields
            fix = "change it with change() or PATCH" if can_change else "use another name"
            raise ConflictError(
                f"the learner {quote(log.learner.name)} exists with {field}={stored}, "
                f"not {getattr(settings, field)}; give the same, or {fix}"
            )
    return True
