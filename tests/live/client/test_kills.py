from tests.live.client.kills import trial


def test_callers_with_a_default_ride_out_kills_and_the_log_stays_true(tmp_path, monkeypatch):
    monkeypatch.delenv("BELATED_TOKEN", raising=False)
    figures = trial(tmp_path, kills=2)
    assert figures["answers"] >= 18
    assert figures["fallbacks"] >= 2
