from types import SimpleNamespace

from gymnasium import spaces

from belated.lab.training.simulator import env_identity


def test_an_environment_is_known_by_text_that_no_library_words():
    parts = {
        "a": spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (2, 5))]),
        "b": spaces.MultiDiscrete([4, 6]),
    }
    env = SimpleNamespace(observation_space=spaces.Dict(parts), action_space=spaces.Discrete(2))
    assert env_identity(env) == (
        "SimpleNamespace(Dict[a=Tuple[Discrete[3], Box[2, 5]], b=MultiDiscrete[4, 6]], Discrete[2])"
    )
