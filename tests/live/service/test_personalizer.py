import itertools
import random

import pytest
from azure.ai.personalizer import PersonalizerClient
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import ClientAuthenticationError, HttpResponseError

from belated.live.errors import UnavailableError
from belated.live.service.personalizer.requests import features, reserving
from tests.live.service.calls import stored

SHOP = "/v1/learners/shop"
ROOT = f"{SHOP}/personalizer"
ACTIONS = [{"id": name, "features": [{"topic": name}]} for name in ("news", "sport", "travel")]
SLOTS = [{"id": "top", "baselineAction": "news"}, {"id": "side", "baselineAction": "sport"}]


@pytest.fixture
def official(start, sqlite, monkeypatch):
    """Returns the official client for a key. The service's is "key"."""
    monkeypatch.setenv("no_proxy", "*")
    client = start(sqlite, token="key")
    client.put(SHOP, json={"window": "10min"}, auth=("", "key")).raise_for_status()
    return lambda key: PersonalizerClient(str(client.base_url.join(SHOP)), AzureKeyCredential(key))


def test_the_official_client_teaches_each_readers_better_action(official, clock):
    liked, rng, hits = {"home": "news", "away": "travel"}, random.Random(0), []
    with official("key") as client:
        for _ in range(150):
            place = rng.choice([*liked])
            context = rng.sample([{"user": {"place": place}}, {"user": {"member": True}}], 2)
            body = {"actions": ACTIONS, "contextFeatures": context, "deferActivation": True}
            answer = client.rank(body)
            client.activate(answer["eventId"])
            hits.append(answer["rewardActionId"] == liked[place])
            client.reward(answer["eventId"], {"value": float(hits[-1])})
            clock.now += 60
    assert sum(hits[-50:]) >= 40  # ignoring the context would give 25


def test_the_official_client_teaches_the_better_action_for_the_top_slot(official, clock):
    tops = []
    with official("key") as client:
        for n in range(120):
            body = {"actions": ACTIONS, "slots": SLOTS, "deferActivation": True}
            slots = client.rank_multi_slot(body | {"eventId": f"page/{n} #"})["slots"]
            client.activate_multi_slot(f"page/{n} #")
            rewards = [
                {"slotId": one["id"], "value": worth * (one["rewardActionId"] == "travel")}
                for one, worth in zip(slots, (1, 0.5), strict=True)
            ]
            client.reward_multi_slot(f"page/{n} #", {"reward": rewards})
            tops.append(slots[0]["rewardActionId"])
            clock.now += 60
    assert tops[-40:].count("travel") >= 32  # chance would give 13


def test_the_official_client_raises_its_own_errors(official):
    with official("wrong") as client, pytest.raises(ClientAuthenticationError):
        client.rank({"actions": ACTIONS})
    with official("key") as client, pytest.raises(HttpResponseError) as caught:
        client.rank({"actions": []})
    error = caught.value.error
    assert (error.code, error.message) == (
        "InvalidRankRequest",
        "actions is empty; give at least one",
    )


@pytest.mark.parametrize("version", ["", "/v1.0", "/v1.1-preview.3", "/2022-09-01-preview"])
def test_every_version_ranks_and_an_excluded_action_has_no_chance(client, version):
    body = {"actions": ACTIONS, "excludedActions": ["news", "unknown"], "eventId": "v1.0"}
    first, again = (client.post(f"{ROOT}{version}/rank", json=body) for _ in range(2))
    assert (first.status_code, again.json()) == (201, first.json())
    chosen = first.json()["rewardActionId"]
    [other] = {"sport", "travel"} - {chosen}
    ranking = [(one["id"], one["probability"]) for one in first.json()["ranking"]]
    assert ranking == [(chosen, 0.5), (other, 0.5), ("news", 0)]
    assert client.post(f"{ROOT}{version}/events/v1.0/reward", json={"value": 1}).status_code == 204
    assert client.get(SHOP).json()["rewards"] == 1


def test_the_ranking_holds_the_stored_probability_and_the_holdouts_share(client):
    client.patch(SHOP, json={"holdout": 0.4})
    for _ in range(6):
        answer = client.post(f"{ROOT}/rank", json={"actions": ACTIONS}).json()
        chances = {one["id"]: one["probability"] for one in answer["ranking"]}
        assert chances == pytest.approx({"news": 0.6, "sport": 0.2, "travel": 0.2})
        found = client.get(f"{SHOP}/decisions/{answer['eventId']}").json()
        assert answer["ranking"][0] == {"id": found["action"], "probability": found["probability"]}


def test_the_holdout_gets_the_baselines(client):
    client.patch(SHOP, json={"holdout": 1})
    for _ in range(5):
        one = client.post(f"{ROOT}/rank", json={"actions": ACTIONS, "excludedActions": ["news"]})
        assert one.json()["rewardActionId"] == "sport"
        many = client.post(
            f"{ROOT}/multislot/rank", json={"actions": ACTIONS, "slots": SLOTS[::-1]}
        )
        assert [slot["rewardActionId"] for slot in many.json()["slots"]] == ["sport", "news"]


def test_only_the_first_reward_of_an_event_or_a_slot_counts(client):
    def earned(id):
        found = client.get(f"{SHOP}/decisions/{id}").json()
        return {one["action"]: one["value"] for one in found["rewards"]}

    def reward(path, body):
        assert client.post(f"{ROOT}/{path}/reward", json=body).status_code == 204

    for value in 0.5, 0.5, 1:  # even before the event
        reward("events/one", {"value": value})
    client.post(f"{ROOT}/rank", json={"actions": ACTIONS[:1], "eventId": "one"})
    reward("events/one", {"value": 0.7})
    assert earned("one") == {"news": 0.5}

    body = {"actions": ACTIONS, "slots": SLOTS, "eventId": "many"}
    top, side = client.post(f"{ROOT}/multislot/rank", json=body).json()["slots"]
    for values in [("side", 0.2), ("side", 0.9)], [("side", 0.3), ("top", 1)]:
        rewards = [{"slotId": slot, "value": value} for slot, value in values]
        reward("multislot/events/many", {"reward": rewards})
    assert earned("many") == {top["rewardActionId"]: 1, side["rewardActionId"]: 0.2}


def test_a_slot_with_one_allowed_action_always_gets_it(client):
    slots = [SLOTS[0], SLOTS[1] | {"excludedActions": ["news", "travel"]}]
    seen = set()
    for _ in range(20):
        answer = client.post(f"{ROOT}/multislot/rank", json={"actions": ACTIONS, "slots": slots})
        seen.add(tuple(slot["rewardActionId"] for slot in answer.json()["slots"]))
    assert seen == {("news", "sport"), ("travel", "sport")}


def test_no_exclusions_can_leave_a_slot_empty_and_none_are_added_without_need():
    names, baselines = {*"abcd"}, "abc"
    assert reserving([names] * 4, "abcd") == [names] * 4
    subsets = [{*some} for size in range(4) for some in itertools.combinations("abcd", size + 1)]
    for wanted in itertools.product(*([one for one in subsets if own in one] for own in baselines)):
        taken = [set()]
        for own, asked, left in zip(baselines, wanted, reserving(wanted, baselines), strict=True):
            assert own in left <= asked
            assert all(left - above for above in taken)
            taken = [above | {one} for above in taken for one in left - above]


def test_features_merge_the_same_in_any_order():
    objects = [
        {"user": {"age": 30, "tags": ["b"]}, "vector": [2, 1]},
        {"user": {"tags": "a", "age": 30}, "cart": [{"item": "tea"}, {"item": "jam"}]},
        {"user": None, "hour": 9},
    ]
    for order in itertools.permutations(objects):
        assert [*features([*order]).items()] == [
            ("cart", {"item": ["jam", "tea"]}),
            ("hour", 9),
            ("user", {"age": 30, "tags": ["a", "b"]}),
            ("vector", [2, 1]),
        ]


def test_nulls_other_fields_and_other_capitals_are_taken(client):
    body = {"Actions": [{"Id": "a", "features": None}], "ContextFeatures": [{"Hour": 9}]}
    answer = client.post(f"{ROOT}/rank", json=body | {"eventId": None, "other": 1}).json()
    assert client.get(f"{SHOP}/decisions/{answer['eventId']}").json()["context"] == {"Hour": 9}


def failure(answer):
    [error] = answer.json().values()
    assert answer.headers["x-ms-error-code"] == answer.json()["error"]["code"]
    return answer.status_code, error["code"]


def test_a_bad_call_gets_personalizers_code_and_its_cause_and_stores_nothing(client, sqlite, clock):
    one, many = {"actions": ACTIONS}, {"actions": ACTIONS, "slots": SLOTS}
    client.post(f"{ROOT}/rank", json=one | {"eventId": "one", "deferActivation": True})
    client.post(f"{ROOT}/multislot/rank", json=many | {"eventId": "many"})
    clock.now += 3601
    before = stored(sqlite)
    codes = {"rank": "InvalidRankRequest", "reward": "InvalidRewardRequest"}
    rewards = [{"slotId": "top", "value": 1}, {"slotId": "foot", "value": 1}]
    barred = [SLOTS[0] | {"excludedActions": ["news"]}]
    for path, body, cause in [
        ("rank", one | {"excludedActions": ["news", "sport", "travel"]}, "every action"),
        ("rank", {"actions": ACTIONS * 2}, "'news' is repeated"),
        ("rank", one | {"contextFeatures": ["x"]}, "contextFeatures should be a list of objects"),
        ("rank", one | {"eventId": "one"}, "another request"),
        ("multislot/rank", many | {"actions": ACTIONS[:1]}, "2 slots and only 1 actions"),
        ("multislot/rank", many | {"slots": SLOTS[:1] * 2}, "'top' is repeated"),
        ("multislot/rank", many | {"slots": [{"id": "top"}]}, "baselineAction is missing"),
        ("multislot/rank", many | {"slots": barred}, "is excluded"),
        ("events/one/reward", {"value": "1"}, "value should be a finite number"),
        ("events/many/reward", {"value": 1}, "several slots"),
        ("multislot/events/many/reward", {"reward": rewards}, "no slot 'foot'"),
        ("multislot/events/one/reward", {"reward": rewards}, "did not come from multislot/rank"),
        ("events/one/activate", None, "has closed"),
    ]:
        answer = client.post(f"{ROOT}/v1.0/{path}", json=body)
        code = codes.get(path.split("/")[-1], "InvalidEventIdToActivate")
        assert failure(answer) == (400, code)
        assert cause in answer.json()["error"]["message"]
    assert stored(sqlite) == before


def test_failures_outside_the_routes_have_personalizers_shape_too(start, sqlite, monkeypatch):
    client = start(sqlite, token="key", read_token="reader")

    def post(path=f"{ROOT}/v1.0/rank", content=b'{"actions": [{"id": "a"}]}', key="key", **more):
        headers = {"Ocp-Apim-Subscription-Key": key, "Content-Type": "application/json"} | more
        return failure(client.post(path, content=content, headers=headers))

    assert post(key="wrong") == (401, "InvalidApiAccess")
    assert post(key="reader") == (403, "OperationNotAllowed")
    assert post(Origin="https://other.example") == (403, "OperationNotAllowed")
    assert post() == (404, "ResourceNotFound")
    assert post(f"{ROOT}/v2/rank") == post(f"{ROOT}/model") == (404, "ResourceNotFound")
    assert failure(client.get(f"{ROOT}/rank", auth=("", "key"))) == (405, "OperationNotAllowed")
    assert post(content=b"{") == (400, "BadRequest")
    assert post(content=b" " * (2 << 20)) == (413, "PayloadSizeExceeded")
    assert post(**{"Content-Type": "text/plain"}) == (415, "BadRequest")
    for depth in 20, 900, 9000:
        deep = b'{"actions": [{"id": "a", "features": [%b1%b]}]}' % (b'{"a":' * depth, b"}" * depth)
        assert post(content=deep)[0] == 400

    def down(*_, **__):
        raise UnavailableError("the database is away")

    monkeypatch.setattr(client.engine, "chances", down)
    assert post() == (503, "InternalServerError")
