"""The status page, which needs no other file and no script."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from belated.core.pages import templates
from belated.live.engine import Engine
from belated.live.errors import RefusalError, StoreError, UnavailableError
from belated.live.service import charts, wording
from belated.live.service.waiting import reading, statuses
from belated.live.status import COUNTS

LEARNERS_A_PAGE = 10
MOST_ROWS = 12  # actions of each learner, unless it is shown alone
_MOST_LINKS = 200
_REFRESH = 5  # seconds


async def show(engine: Engine, request: Request) -> Response:
    """Answer with some learners: `?learner=` picks one, `?from=` a page, and `?still` pauses."""
    query = request.query_params
    try:
        names = await reading(engine.names)
        onward = [name for name in names if name >= query.get("from", "")]
        chosen = [query["learner"]] if "learner" in query else onward[:LEARNERS_A_PAGE]
        learners = await statuses(engine, chosen)
    except (StoreError, UnavailableError) as error:
        if "text/html" not in request.headers.get("accept", ""):
            raise
        return render([], [], query, error)  # it goes on refreshing, and so recovers by itself
    return await reading(render, names, learners, query)


def render(
    names: Sequence[str],
    learners: Sequence[Mapping[str, Any]],
    query: Mapping[str, str],
    failure: RefusalError | None = None,
) -> Response:
    """Return the page of these learners' statuses, with links to the rest of `names`."""
    template, style, policy = _parts()
    alone, pause = "learner" in query, {"still": 1} if "still" in query else {}
    later = [name for name in names if learners and name > learners[-1]["name"]]
    text = template.render(
        style=style,
        names=names,
        linked=names[:_MOST_LINKS],
        learners=learners,
        alone=alone,
        following=None if alone or not later else later[0],
        most_rows=None if alone else MOST_ROWS,
        place={key: query[key] for key in ("learner", "from") if key in query},
        refresh=None if pause else _REFRESH,
        pause=pause,
        failure=failure,
    )
    headers = {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    if failure:
        return HTMLResponse(text, failure.status, headers | {"Retry-After": str(_REFRESH)})
    return HTMLResponse(text, headers=headers)


@cache
def _parts() -> tuple[jinja2.Template, str, str]:
    """Return the template, its style sheet, and a policy that allows that sheet alone."""
    pages = templates("belated.live.service")
    pages.globals.update(charts=charts, counts=COUNTS)
    pages.filters.update(
        amount=wording.amount, commas=wording.commas, span=wording.span, share=wording.share
    )
    style = pages.get_template("page.css").render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return pages.get_template("page.html"), style, policy
