"""Requests made up from the OpenAPI file get no 500, and no answer that the file does not allow."""

import os
from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.live.service.calls import examples

EXAMPLES = int(os.environ.get("BELATED_FUZZ_EXAMPLES", "20"))  # of each route
IDS = "id", "eventId"  # with the example's, a request would only conflict with its decision
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@st.composite
def cases(draw, operation, call):
    """Most name the learner that exists, and keep some of the example, to get past the checks."""
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
    case = draw(st.one_of(modes if call.body else modes[:1]))
    # A strategy may share what it gives, so these are replaced and not changed.
    case.path_parameters = {
        key: value if draw(st.integers(0, 9 if key == "name" else 2)) == 1 else call.parameters[key]
        for key, value in (case.path_parameters or {}).items()
    }
    if call.name == "lookup_subject" and draw(st.booleans()):
        case.query = {"subject": call.parameters["subject"]}
    if isinstance(case.body, dict):
        kept = [key for key in call.body if key not in IDS and draw(st.integers(0, 3)) != 1]
        case.body = case.body | {key: call.body[key] for key in kept}
    return case


def fuzz(operation, call, url):
    statuses = Counter()

    @seed(0)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases(operation, call))
    def send(case):
        answer = case.call(base_url=url, allow_redirects=False)
        statuses[answer.status_code] += 1
        case.validate_response(answer, checks=CHECKS)

    send()
    return statuses


def test_made_up_requests_get_only_the_answers_that_the_schema_describes(
    start, sqlite, clock, monkeypatch
):
    monkeypatch.setenv("no_proxy", "*")
    client, reached = start(sqlite), {}
    whole, url = client.get("/openapi.json").json(), str(client.base_url)
    schema = schemathesis.openapi.from_dict(whole)
    for call in examples(whole, "shop"):
        operation = schema[call.path][call.method]
        if call.name != "delete":
            client.request(call.method, call.url, json=call.body).raise_for_status()
        reached[call.name] = fuzz(operation, call, url)
        client.patch("/v1/learners/shop", json={"window": "7d", "retention": None})
        clock.now += 60
    print(reached)
    # No made-up request to delete a learner repeats its name.
    assert [name for name, statuses in reached.items() if min(statuses) >= 400] == ["delete"]
