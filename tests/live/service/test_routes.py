import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from belated.live.service import bodies, metrics, schema
from belated.live.service.app import create_app
from belated.live.service.guard import Guard
from tests.live.service.calls import examples
from tests.live.trials.witness import until

SHOP = "/v1/learners/shop"
JSON = {"Content-Type": "application/json"}


def test_a_learner_lives_its_whole_life_over_http(start, database, clock):
    client = start(database)
    settings = [{"window": "1h"}, {"window": 3600}, {"window": "2h"}]
    assert [client.put(SHOP, json=one).status_code for one in settings] == [201, 200, 409]

    def reward(decision, **body):
        answer = client.post(f"{SHOP}/decisions/{decision}/rewards", json=body)
        return answer.status_code, answer.json().get("status")

    asked = {"actions": ["a", {"id": "b", "features": {"size": 2}}], "id": "d", "subject": "s"}
    first, again = (client.post(f"{SHOP}/decisions", json=asked) for _ in range(2))
    assert (first.status_code, again.status_code, again.json()) == (201, 201, first.json())
    assert list(first.json()) == ["id", "action", "probability"]
    assert reward("d", value=1) == (202, "counted")
    assert reward("d", value=1) == (202, "duplicate")
    assert reward("d", value=2) == (409, None)
    assert reward("other", value=1) == (202, "early")
    clock.now += 3601
    assert reward("d", value=1, key="second") == (202, "late")

    status = client.get(SHOP).json()
    assert {*status, "segments"} == set(schema.Status.model_fields)
    status = schema.Status.model_validate(status)
    assert (status.decisions, status.pending, status.duplicates, status.late) == (1, 0, 1, 1)
    changed = client.patch(SHOP, json={"window": "1d"})
    assert (changed.status_code, changed.json()["window"]) == (200, 86_400)
    assert client.get(SHOP).json()["pending"] == 1
    forgotten = client.delete(f"{SHOP}/subjects/s")
    assert (forgotten.status_code, forgotten.content) == (204, b"")
    assert client.get(SHOP).json()["decisions"] == 0


def test_a_journey_is_finished_without_a_body_and_then_takes_no_step(client):
    trips, step = "/v1/learners/trips", {"actions": ["a", "b"], "journey": "j"}
    client.put(trips, json={"window": "1h", "horizon": 3})
    assert client.post(f"{trips}/decisions", json=step).status_code == 201
    assert client.post(f"{trips}/journeys/j/finish").status_code == 202
    assert client.post(f"{trips}/decisions", json=step).status_code == 409


def test_the_schema_describes_every_route_and_its_examples_are_accepted(client):
    answer = client.get("/openapi.json")
    whole = answer.json()
    named = set(re.findall(r"#/components/schemas/(\w+)", answer.text))
    assert named == set(whole["components"]["schemas"])
    assert "HTTPValidationError" not in named
    described = {route["operationId"] for one in whole["paths"].values() for route in one.values()}
    assert described == {route.name for route in create_app(client.engine, Guard()).routes}
    for call in examples(whole, "new"):
        answer = client.request(call.method, call.url, json=call.body)
        assert answer.is_success, (call.name, answer.text)
        assert str(answer.status_code) in whole["paths"][call.path][call.method]["responses"]
        assert samples(client)["belated_request_seconds_count", call.name, str(answer.status_code)]


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (one.name, *(one.labels[key] for key in sorted(one.labels))): one.value
        for family in families
        for one in family.samples
    }


def test_metrics_count_requests_and_keep_an_actions_name_as_text(client):
    name = '="<b>\\"} 1\nfake_metric 2'
    for _ in range(3):
        client.post(f"{SHOP}/decisions", json={"actions": [name]})
    seen = samples(client)
    assert seen["belated_action_decisions", name, "shop"] == 3
    assert seen["belated_request_seconds_count", "decide", "201"] == 3
    assert seen["belated_pending", "shop"] == 3
    assert ("fake_metric",) not in seen


def test_new_paths_methods_actions_and_learners_add_no_series_past_the_limits(client, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_LEARNERS", 2)
    monkeypatch.setattr(metrics, "MOST_ACTIONS", 2)
    sizes = []
    for n, method in enumerate(["GET", "POST", "PUT", "DELETE", "PATCH"]):
        client.request(method, f"/nowhere/{n}")
        client.get(f"/v1/learners/unknown{n}")
        client.put(f"/v1/learners/z{n}", json={"window": 1})
        client.post(f"{SHOP}/decisions", json={"actions": [f"a{n}"]})
        sizes.append(len(samples(client)))
    assert len(set(sizes[1:])) == 1


def test_bulk_routes_take_large_bodies_and_can_be_retried(client):
    ids = [f"mail-{row}" for row in range(3000)]
    body = {"actions": ["a", "b"], "contexts": [{"note": "x" * 500}] * 3000, "ids": ids}
    first, again = (client.post(f"{SHOP}/decision-batches", json=body) for _ in range(2))
    assert (first.status_code, again.json()) == (201, first.json())
    assert [one["id"] for one in first.json()] == ids
    assert first.json()[0] | {"action": "a"} == {"id": "mail-0", "action": "a", "probability": 0.5}
    rows = [{"id": "mail-0", "value": 1}, {"id": "mail-0", "value": 1}, {"id": "x", "value": 1}]
    answer = client.post(f"{SHOP}/reward-batches", json={"rows": rows})
    assert (answer.status_code, answer.json()) == (202, ["counted", "duplicate", "early"])


def test_bulk_routes_need_ids_and_name_a_bad_row(client, monkeypatch):
    def refusal(body):
        answer = client.post(f"{SHOP}/decision-batches", content=body, headers=JSON)
        return answer.status_code, answer.json()["message"]

    start = '{"actions": ["a"], "contexts": [{}, {"x": %s}]'
    assert refusal(start % 1 + "}") == (422, "ids is missing; give it a value")
    assert refusal(start % "NaN" + ', "ids": ["p", "q"]}')[1].startswith("row 1: context entry 'x'")
    assert refusal("[" * 200_000)[0] == 400
    monkeypatch.setattr(bodies, "LARGEST_BULK", 100)
    assert refusal(iter([b" " * 101]))[0] == 413
    assert client.get(SHOP).json()["decisions"] == 0


def test_learners_are_listed_and_deleted_only_by_their_repeated_name(client):
    client.put("/v1/learners/mail", json={"window": "1h", "retention": "1d"})
    listed = client.get("/v1/learners").json()
    assert [(one["name"], one["retention"]) for one in listed] == [("mail", 86_400), ("shop", None)]
    queries = "", "?confirm=mail", "?confirm=shop", "?confirm=shop"
    assert [client.delete(SHOP + query).status_code for query in queries] == [422, 422, 204, 404]
    assert client.get("/v1/learners").json() == listed[:1]


def test_head_answers_as_get_does_with_no_body(client):
    for path in ("/healthz", SHOP, "/nowhere"):
        head, whole = client.head(path), client.get(path)
        assert (head.status_code, head.content) == (whole.status_code, b"")
        assert head.headers["content-length"] == str(len(whole.content))


def test_a_scrape_fits_nothing_and_answers_from_what_is_known(client, monkeypatch):
    client.post(f"{SHOP}/decisions", json={"actions": ["a"], "taken": "a"})
    assert samples(client)["belated_decisions", "shop"] == 1
    assert not client.engine._models._fits
    monkeypatch.setattr(metrics, "_COUNT_TIMEOUT", 0.05)
    client.post(f"{SHOP}/decisions", json={"actions": ["a"]})
    with client.engine._counter("shop").lock:
        seen = samples(client)
    assert (seen["belated_database_up",], seen["belated_decisions", "shop"]) == (1, 1)
    until(lambda: samples(client)["belated_decisions", "shop"] == 2)


def test_a_deferred_ranking_is_activated_rewarded_by_subject_and_withdrawn(client, clock):
    def post(path, **body):
        answer = client.post(f"{SHOP}/{path}", json=body or None)
        assert answer.status_code == 202, answer.text
        return answer.json()["status"]

    asked = {
        "actions": ["a", "b", "c"],
        "slots": 2,
        "id": "p/1",
        "subject": "ann",
        "deferred": True,
    }
    first, again = (client.post(f"{SHOP}/rankings", json=asked) for _ in range(2))
    assert (first.status_code, again.json()) == (201, first.json())
    assert first.json()["probabilities"] == pytest.approx([1 / 3, 1 / 2])
    top, second = first.json()["actions"]
    assert post("subjects/bob/rewards", value=1, key="order") == "unmatched"
    seen = samples(client)
    assert (seen["belated_unmatched", "shop"], seen["belated_inactive", "shop"]) == (1, 1)

    assert post("decisions/p%2F1/activate") == "activated"
    clock.now += 60
    assert post("subjects/ann/rewards", value=5, key="order", action=second) == "counted"
    assert post("decisions/p%2F1/rewards", value=2, action=top) == "counted"
    found = client.get(f"{SHOP}/decisions/p%2F1").json()
    assert set(found) == set(schema.Lookup.model_fields)
    assert {one["action"]: one["value"] for one in found["rewards"]} == {top: 2, second: 5}

    assert post("decisions/p%2F1/withdraw") == "withdrawn"
    assert post("decisions/p%2F1/rewards", value=1, key="more", action=top) == "withdrawn"
    assert client.get(SHOP).json()["rewards"] == 0


def test_predictions_are_net_of_costs_and_follow_explore(client, clock):
    actions = ["plain", {"id": "coupon", "cost": 3}]
    for n in range(60):
        body = {"actions": actions, "id": f"d{n}", "taken": ("plain", "coupon")[n % 2]}
        client.post(f"{SHOP}/decisions", json=body)
        client.post(f"{SHOP}/decisions/d{n}/rewards", json={"value": 1})
    clock.now += 3601
    assert client.patch(SHOP, json={"explore": 0.2}).json()["explore"] == 0.2
    answer = client.post(f"{SHOP}/predictions", json={"actions": actions}).json()
    assert [one["estimate"] for one in answer] == pytest.approx([1, -2], abs=0.2)
    assert [one["probability"] for one in answer] == pytest.approx([0.9, 0.1], abs=0.01)
    assert client.get(SHOP).json()["decisions"] == 60
