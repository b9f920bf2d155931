"""The status page. It needs no other file, and its one script only refreshes it."""

import base64
import hashlib
import shlex
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from belated.core.pages import templates
from belated.live.engine import Engine
from belated.live.errors import RefusalError
from belated.live.reports import period_words, verdict, wording
from belated.live.reports.latest import flattened, key_of
from belated.live.reports.status import COUNTS
from belated.live.service import charts, inquiries, period_charts
from belated.live.service.waiting import reading

LEARNERS_A_PAGE = 10
MOST_ROWS = 12  # actions of each learner, unless it is asked for by name
_MOST_LINKS = 200
_REFRESH, _SLOWER = 5, 6  # seconds, and times as many where segments were asked for
_KEPT = "learner", "from", "still", "range", "by", "find", "before", "try"


async def show(engine: Engine, request: Request) -> Response:
    """Answer with some learners. One that is alone also explains itself, and takes questions."""
    query, names = request.query_params, await reading(engine.names)
    onward = [name for name in names if name >= query.get("from", "")]
    chosen = [query["learner"]] if "learner" in query else onward[:LEARNERS_A_PAGE]
    alone = "learner" in query or len(names) == 1
    glance = alone and not query.get("by")
    learners = [await reading(engine.overview, name, glance) for name in chosen]
    takes_questions = alone and learners and not learners[0]["period"]
    asked = await reading(inquiries.answers, engine, learners[0], query) if takes_questions else {}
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
    return await reading(_render, query, shown)


def refusal(error: RefusalError, query: Mapping[str, str], headers: Mapping[str, str]) -> Response:
    """Answer a browser with a page that says what went wrong. It recovers by refreshing."""
    answer = _render(query if error.status >= 500 else {"still": "1"}, {"failure": error})
    answer.status_code = error.status
    answer.headers.update(headers)
    return answer


def _render(query: Mapping[str, str], shown: dict[str, Any]) -> Response:
    template, inline, policy = _parts()
    place = {k: v for k, v in query.items() if k in _KEPT or k.startswith(inquiries.FIELD)}
    refresh = None if "still" in query else _REFRESH * (_SLOWER if query.get("by") else 1)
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
    """Return the template, its style sheet and script, and a policy that allows those alone."""
    pages = templates("belated.live.service")
    pages.globals.update(
        charts=charts, counts=COUNTS, words=verdict, field=inquiries.FIELD, flattened=flattened
    )
    pages.globals.update(period_charts=period_charts, period_words=period_words)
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
