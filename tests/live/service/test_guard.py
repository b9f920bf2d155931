from tests.live.service.calls import examples, stored

SHOP = "/v1/learners/shop"
ASKED = b'{"actions": ["a"]}'


def test_a_token_guards_everything_but_health(start, sqlite):
    client = start(sqlite, token="s3:cret")
    assert client.get("/healthz").status_code == 200
    for path in ("/", "/metrics", "/openapi.json", SHOP, "/nowhere"):
        answer = client.get(path)
        assert (answer.status_code, answer.json()["code"]) == (401, "unauthorized")
        assert answer.headers["WWW-Authenticate"].startswith("Basic ")
    for wrong in (
        b"Bearer s3:cre",
        b"Bearer",
        b"s3:cret",
        b"Basic A",
        b"Basic Og==",
        b"Bearer \xe9",
    ):
        answer = client.put(SHOP, json={"window": 1}, headers={b"Authorization": wrong})
        assert answer.status_code == 401
    assert client.get("/", auth=("anyone", "wrong")).status_code == 401
    assert client.get("/", auth=("anyone", "s3:cret")).status_code == 200
    proxied = {"Authorization": "bearer s3:cret", "Host": "belated.example"}
    assert client.put(SHOP, json={"window": 1}, headers=proxied).status_code == 201
    # A browser that has been given the token sends it for foreign pages too.
    foreign = proxied | {"Origin": "https://other.example"}
    assert client.post(f"{SHOP}/journeys/j/finish", headers=foreign).status_code == 403


def test_the_read_token_opens_the_reading_routes_and_no_other(start, sqlite):
    client = start(sqlite, token="full", read_token="reader")
    client.auth, opened = ("", "full"), set()
    for call in examples(client.get("/openapi.json").json(), "shop"):
        before = stored(sqlite)
        answer = client.request(call.method, call.url, json=call.body, auth=("", "reader"))
        assert stored(sqlite) == before
        if answer.is_success:
            opened.add(call.name)
        else:
            assert (answer.status_code, "the read token" in answer.text) == (403, True), call.name
        assert client.request(call.method, call.url, json=call.body).is_success
    reads = {"health", "page", "metrics", "openapi", "learners", "status", "predict"}
    reads |= {"lookup", "lookup_subject"}
    assert opened == reads


def test_the_read_token_is_known_however_it_is_sent_and_however_a_path_is_spelled(start, sqlite):
    client = start(sqlite, token="full", read_token="reader")
    client.put(SHOP, json={"window": 1}, auth=("", "full"))
    for headers in {"Authorization": "Bearer reader"}, {"Ocp-Apim-Subscription-Key": "reader"}:
        assert client.head(SHOP, headers=headers).status_code == 200
        for method, path in [
            ("HEAD", "/export"),
            ("GET", "/%65xport"),
            ("POST", "/decisions?/predictions"),
            ("POST", "/personalizer/v1.0/rank"),
            ("DELETE", "/subjects/predictions"),
        ]:
            assert client.request(method, SHOP + path, headers=headers).status_code == 403


def test_what_a_foreign_page_could_send_is_refused_and_stores_nothing(client):
    for headers, status in [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ]:
        headers = {"Content-Type": "application/json"} | headers
        answer = client.post(f"{SHOP}/decisions", content=ASKED, headers=headers)
        assert answer.status_code == status, headers
    for untyped in (ASKED, iter([ASKED])):
        assert client.post(f"{SHOP}/decisions", content=untyped).status_code == 415
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in client.options(SHOP, headers=asking).headers
    assert client.get(SHOP).json()["decisions"] == 0


def test_its_own_origin_and_every_name_for_loopback_are_let_in(client):
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:8000", "[::1]:8000"):
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        headers["Content-Type"] = "Application/JSON; charset=utf-8"
        assert client.post(f"{SHOP}/decisions", content=ASKED, headers=headers).status_code == 201


def test_a_foreign_link_may_open_the_page_and_nothing_else(client):
    def status(path, into):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": into}
        return client.get(path, headers=headers).status_code

    assert [status("/", "document"), status("/", "iframe"), status(SHOP, "document")] == [
        200,
        403,
        403,
    ]
