"""What a visitor asks of the page: a key's segments, a decision or a subject, or a context to try.

Each answer is a dictionary for the template, with an `error` if the question was at fault.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from belated.core.errors import quote
from belated.live.engine import Engine
from belated.live.errors import NotFoundError, RefusalError
from belated.live.reports.explain import PAGE_OF_SUBJECT
from belated.live.requests import Predict, parse

FIELD = "k."  # starts the name of a key's field in the form
Answer = dict[str, Any]


def answers(engine: Engine, overview: Mapping[str, Any], query: Mapping[str, str]) -> Answer:
    """Return the answer to each question in a query string."""
    name = overview["name"]
    questions: dict[str, Callable[[], Answer]] = {
        "by": lambda: {"segments": engine.status(name, query["by"])["segments"]},
        "find": lambda: _found(engine, name, query["find"], query.get("before")),
        "try": lambda: _tried(engine, overview, query),
    }
    return {key: _or_error(answer) for key, answer in questions.items() if query.get(key)}


def _or_error(answer: Callable[[], Answer]) -> Answer:
    try:
        return answer()
    except RefusalError as error:
        if error.status >= 500:
            raise
        return {"error": str(error)}


def _found(engine: Engine, name: str, typed: str, before: str | None) -> Answer:
    """Look for an id and for a subject. One that was pasted with spaces round it is found too."""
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


def _tried(engine: Engine, overview: Mapping[str, Any], query: Mapping[str, str]) -> Answer:
    """Offer the latest decision's actions. A field is read as its key's latest value was."""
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
