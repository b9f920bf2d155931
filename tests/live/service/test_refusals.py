import socket

import pytest

from belated.live.errors import UnavailableError
from belated.live.service import bodies
from tests.live.service.calls import examples, stored

SHOP = "/v1/learners/shop"
JSON = {"Content-Type": "application/json"}


def refusal(answer):
    assert list(answer.json()) == ["code", "message"]
    return answer.status_code, answer.json()["code"]


def with_context(value):
    return b'{"actions": ["a"], "context": {"x": %b}}' % value


BAD_BODIES = [
    (b"", 400, "empty"),
    (b'{"actions": [', 400, "not JSON"),
    (b"[" * 200_000, 400, "nested"),
    (with_context(b"9" * 5000), 400, "digits"),
    (with_context(b'"\xff"'), 400, "Unicode"),
    (with_context(b"9" * 400), 422, "finite"),
    (with_context(b"NaN"), 422, "nan"),
    (with_context(b"1e999"), 422, "inf"),
    (with_context(b"1e31"), 422, "1e+30"),
    (with_context(b'"\\ud800"'), 422, "Unicode"),
    (with_context(b'"\\u0000"'), 422, "NUL"),
    (b'{"actions": ["a"], "\\ud800": 1}', 422, "ud800"),
    (b'{"actions": []}', 422, "empty"),
    (b'{"actions": ["a", "a"]}', 422, "repeated"),
    (b'{"actions": ["a"], "contxt": {}}', 422, "'context'"),
    (b"null", 422, "object"),
    (b" " * (bodies.LARGEST_BODY + 1), 413, "1,048,576"),
]


def test_a_bad_body_is_refused_with_its_cause_and_stores_nothing(client):
    for body, status, cause in BAD_BODIES:
        answer = client.post(f"{SHOP}/decisions", content=body, headers=JSON)
        assert refusal(answer)[0] == status, body[:80]
        assert cause in answer.json()["message"]
    assert client.get(SHOP).json()["decisions"] == 0


def test_nesting_of_any_depth_is_the_callers_mistake(client):
    for depth in [*range(900, 1000, 7), 1400, 5000, 9000]:
        body = b'{"actions": %b}' % (b"[" * depth + b"]" * depth)
        answer = client.post(f"{SHOP}/decisions", content=body, headers=JSON)
        assert refusal(answer)[0] in (400, 422)


def test_a_chunked_body_is_taken_up_to_the_limit_and_no_further(client):
    whole = b'{"actions": ["a"]}'.ljust(bodies.LARGEST_BODY)
    answers = [
        client.post(f"{SHOP}/decisions", content=iter(chunks), headers=JSON)
        for chunks in ([whole], [whole, b" "])
    ]
    assert (answers[0].status_code, refusal(answers[1])) == (201, (413, "too_large"))


def test_a_body_that_stalls_is_given_up_on(client, monkeypatch):
    monkeypatch.setattr(bodies, "_BODY_TIMEOUT", 0.05)
    head = f"PUT {SHOP} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: 9\r\n\r\n{{".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_unknown_routes_learners_and_methods_get_the_same_shape_of_error(client):
    for path in ("/docs", "/redoc", f"{SHOP}/", "/v1/learners/nobody", "/?learner=nobody"):
        assert refusal(client.get(path)) == (404, "not_found")
    for path in ("/v1/learners/%00", "/v1/learners/%ff", "/?learner=<b>"):
        assert refusal(client.get(path)) == (422, "invalid")
    answer = client.post(SHOP)
    assert refusal(answer) == (405, "method_not_allowed")
    assert answer.headers["Allow"] == "PUT, PATCH, GET, HEAD, DELETE"


@pytest.fixture
def fail(client, monkeypatch):
    def fail(error):
        def raising(*_):
            raise error

        monkeypatch.setattr(client.engine.database, "reading", raising)

    return fail


def test_an_unavailable_database_means_retry_and_leaves_health_and_metrics_up(client, fail):
    fail(UnavailableError("the disk is full"))
    answer = client.get(SHOP)
    assert (refusal(answer), answer.headers["Retry-After"]) == ((503, "unavailable"), "1")
    assert client.get("/healthz").status_code == 200
    assert "belated_database_up 0" in client.get("/metrics").text
    page = client.get("/", headers={"Accept": "text/html"})
    assert page.status_code == 503
    assert "the disk is full" in page.text
    assert 'data-refresh="5"' in page.text


def test_an_unforeseen_error_is_logged_and_not_shown(capfd, start, sqlite, monkeypatch):
    client = start(sqlite)
    monkeypatch.setattr(client.engine, "status", lambda name, _: {}[name])
    answer = client.get("/v1/learners/private")
    assert refusal(answer) == (500, "internal")
    assert "private" not in answer.text
    assert "KeyError: 'private'" in capfd.readouterr().err


def test_an_impossible_ranking_reward_or_activation_is_named_and_stores_nothing(
    client, sqlite, clock
):
    client.post(f"{SHOP}/rankings", json={"actions": ["a", "b"], "slots": 2, "id": "page"})
    client.post(f"{SHOP}/decisions", json={"actions": ["a"], "id": "mail", "deferred": True})
    clock.now += 3601
    before, unshown = stored(sqlite), {"value": 1, "action": "c"}
    for path, body, status, cause in [
        ("rankings", {"actions": ["a", "b"], "slots": 3}, 422, "3 slots and only 2 actions"),
        ("decisions/page/rewards", unshown, 409, "'c' was not shown"),
        ("decisions/page/rewards", {"value": 1}, 409, "give the action"),
        ("reward-batches", {"rows": [unshown | {"id": "page"}]}, 409, "'c' was not shown"),
        ("decisions/mail/activate", None, 409, "has closed"),
        ("decisions/other/activate", None, 404, "no decision 'other'"),
        ("subjects/ann/rewards", {"value": 1}, 422, "key is missing"),
    ]:
        answer = client.post(f"{SHOP}/{path}", json=body)
        assert (refusal(answer)[0], cause in answer.json()["message"]) == (status, True), (
            answer.text
        )
    assert stored(sqlite) == before


def test_only_the_bulk_routes_take_a_body_over_the_limit(client):
    padded, roomy = b" " * bodies.LARGEST_BODY + b"{}", set()
    for call in examples(client.get("/openapi.json").json(), "shop"):
        if call.body:
            answer = client.request(call.method, call.url, content=padded, headers=JSON)
            if answer.status_code != 413:
                roomy.add(call.name)
    assert roomy == {"decide_many", "reward_many"}
