"""The status page, and the answers to its forms.

The page needs no other file, and its one script only refreshes it.
"""

import base64
import hashlib
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from belated.core.errors import quote
from belated.core.pages import templates
from belated.live.api.requests import Predict, parse
from belated.live.engine import Engine
from belated.live.errors import NotFoundError, RefusalError
from belated.live.reports import wording
from belated.live.reports.explain import PAGE_OF_SUBJECT
from belated.live.reports.latest import flattened, key_of
from belated.live.reports.wording import COUNTS
from belated.live.service import charts
from belated.live.service.waiting import in_read_pool

LEARNERS_A_PAGE = 10  # since each needs a status of its own
MOST_ROWS = 12  # actions of each learner, unless it is asked for by name
_MOST_LINKS = 200  # to learners
_REFRESH = 5  # seconds between refreshes
_SEGMENTS_SLOWDOWN = 6  # times as long with a key's segments, which read many decisions
# The query's parameters that links and refreshes carry on.
_KEPT = "learner", "from", "still", "range", "by", "find", "before", "try"
FIELD = "k."  # starts the name of a key's field in the form
Answer = dict[str, Any]


async def show(engine: Engine, request: Request) -> Response:
    """Return the page. A learner that is shown alone also has its drivers, segments and forms."""
    query, names = request.query_params, await in_read_pool(engine.names)
    onward = [name for name in names if name >= query.get("from", "")]
    chosen = [query["learner"]] if "learner" in query else onward[:LEARNERS_A_PAGE]
    alone = "learner" in query or len(names) == 1
    glance = alone and not query.get("by")
    learners = [await in_read_pool(engine.overview, name, glance) for name in chosen]
    takes_questions = alone and learners and not learners[0]["period"]
    asked = await in_read_pool(_answers, engine, learners[0], query) if takes_questions else {}
    later = [name for name in names if chosen and name > chosen[-1]]
    shown = {
        "names": names,
        "linked": names[:_MOST_LINKS],
        "learners": learners,
        "alone": alone,
        "answers": asked,
        "following": None if alone or not later else later[0],
        "most_rows": None if "learner" in query else MOST_ROWS,
        "curl": "curl"
        + ' -H "Authorization: Bearer $BELATED_TOKEN"' * ("authorization" in request.headers),
        "root": str(request.base_url).rstrip("/"),
    }
    return await in_read_pool(_render, query, shown)


def refusal(error: RefusalError, query: Mapping[str, str], headers: Mapping[str, str]) -> Response:
    """Return a page that says what went wrong. After a 5xx, it recovers by refreshing."""
    answer = _render(query if error.status >= 500 else {"still": "1"}, {"failure": error})
    answer.status_code = error.status
    answer.headers.update(headers)
    return answer


def _render(query: Mapping[str, str], shown: dict[str, Any]) -> Response:
    template, inline, policy = _parts()
    place = {k: v for k, v in query.items() if k in _KEPT or k.startswith(FIELD)}
    refresh = (
        None if "still" in query else _REFRESH * (_SEGMENTS_SLOWDOWN if query.get("by") else 1)
    )
    pause = {"still": 1} if "still" in query else {}
    text = template.render(
        {"failure": None} | inline | shown, place=place, refresh=refresh, pause=pause
    )
    headers = {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(text, headers=headers)


@cache
def _parts() -> tuple[jinja2.Template, dict[str, str], str]:
    """Return the template, its style sheet and script, and a CSP that allows only those."""
    pages = templates("belated.live.service")
    pages.globals.update(
        charts=charts, counts=COUNTS, words=wording, field=FIELD, flattened=flattened
    )
    for write in (
        wording.amount,
        wording.commas,
        wording.moment,
        wording.share,
        wording.span,
        wording.plain,
        key_of,
        shlex.quote,
    ):
        pages.filters[write.__name__] = write
    pages.filters["without"] = lambda place, *keys: {
        k: v for k, v in place.items() if k not in keys
    }
    inline = {
        kind: pages.get_template(file).render()
        for kind, file in (("style", "page.css"), ("script", "page.js"))
    }
    sources = (
        f"{kind}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        for kind, text in inline.items()
    )
    policy = (
        f"default-src 'none'; {'; '.join(sources)}; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    return pages.get_template("page.html"), inline, policy


def _answers(engine: Engine, overview: Mapping[str, Any], query: Mapping[str, str]) -> Answer:
    """Return the answer to each question in a query string, or its `error`."""
    name = overview["name"]
    questions: dict[str, Callable[[], Answer]] = {
        "by": lambda: {"segments": engine.status(name, query["by"])["segments"]},
        "find": lambda: _find(engine, name, query["find"], query.get("before")),
        "try": lambda: _try_context(engine, overview, query),
    }
    return {key: _or_error(answer) for key, answer in questions.items() if query.get(key)}


def _or_error(answer: Callable[[], Answer]) -> Answer:
    try:
        return answer()
    except RefusalError as error:
        if error.status >= 500:
            raise
        return {"error": str(error)}


def _find(engine: Engine, name: str, typed: str, before: str | None) -> Answer:
    """Look up some text as an id and as a subject, and then without spaces round it."""
    for text in dict.fromkeys([typed, typed.strip()]):
        found: Answer = {"decision": None, "theirs": []}
        with suppress(NotFoundError):
            found["decision"] = decision = engine.lookup(name, text)
            asked = {"actions": decision["actions"], "context": decision["context"]}
            found["now"] = _ranked(engine, name, asked)
        found["theirs"] = theirs = engine.lookup_subject(name, text, before)
        if found["decision"] or theirs:
            return found | {"more": len(theirs) == PAGE_OF_SUBJECT}
    return {
        "error": f"no {'earlier ' * bool(before)}decision has the id or the subject {quote(typed)}"
    }


def _try_context(engine: Engine, overview: Mapping[str, Any], query: Mapping[str, str]) -> Answer:
    """Predict for the form's context, among the latest decision's actions."""
    context: dict[str, Any] = {}
    for key, ((*outer, last), example) in overview["keys"].items():
        if text := query.get(FIELD + key, "").strip():
            inner = context
            for part in map(str, outer):  # the model takes a list's places as keys
                inner[part] = inner[part] if isinstance(inner.get(part), dict) else {}
                inner = inner[part]
            inner[str(last)] = _value(key, text, example)
    asked = {"actions": overview["offered"], "context": context}
    return {"now": _ranked(engine, overview["name"], asked)}


def _value(key: str, text: str, example: Any) -> Any:
    """Read a form's field as the type of its key's latest value."""
    if isinstance(example, str):
        return text
    if isinstance(example, list):
        return [tag.strip() for tag in text.split(",") if tag.strip()]
    if isinstance(example, bool):
        return text == "true"
    try:
        return float(text)
    except ValueError:
        raise RefusalError(f"{quote(key)} takes a number, not {quote(text)}") from None


def _ranked(engine: Engine, name: str, asked: dict[str, Any]) -> list[dict[str, Any]]:
    predictions = engine.predict(name, parse(Predict, asked))
    return sorted(predictions, key=lambda one: -(one["estimate"] or 0))
