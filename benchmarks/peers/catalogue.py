"""Each peer, the problem that it plays, and the agent of ours that it is set beside."""

from typing import NamedTuple

from benchmarks.peers.contests import Bandit, Continuing, Episodic, Race


class Peer(NamedTuple):
    title: str
    requirements: str  # a file in requirements/
    player: str  # module:function in players/
    contest: Episodic | Continuing | Bandit | Race
    agent: str
    target: int | None = None  # the least ratio of speeds that we aim for
    seeds: int = 5


_RIVER = Continuing("riverswim-continuing", 100_000)
_SHARED = Bandit("linear-bandit", 10_000)

PEERS = {
    "lsvi-ucb": Peer(
        "rlberry LSVI-UCB",
        "rlberry",
        "rlberry:lsvi_ucb",
        Episodic("synthetic", 100),
        "ucbvi",
        target=1000,
        seeds=2,  # each takes a quarter of a minute
    ),
    "ucbvi": Peer(
        "rlberry-scool UCBVI",
        "rlberry-scool",
        "rlberry:ucbvi",
        Episodic("riverswim", 2000),
        "tabular-ucb",
        target=25,
    ),
    "ucrl2": Peer(
        "statisticalRL UCRL2", "statisticalrl", "statisticalrl:ucrl2", _RIVER, "ducrl2", target=100
    ),
    "ucrl3": Peer("statisticalRL UCRL3", "statisticalrl", "statisticalrl:ucrl3", _RIVER, "dpsrl"),
    "psrl": Peer(
        "statisticalRL PSRL", "statisticalrl", "statisticalrl:psrl", _RIVER, "dpsrl", target=25
    ),
    "gittins": Peer("gittins", "gittins", "bandits:gittins", _SHARED, "pslb", target=2),
    "vowpalwabbit": Peer(
        "Vowpal Wabbit SquareCB", "vowpalwabbit", "bandits:squarecb", _SHARED, "pslb", target=10
    ),
    "bayesianbandits": Peer(
        "bayesianbandits Thompson", "bayesianbandits", "bandits:thompson", _SHARED, "pslb"
    ),
    "river": Peer(
        "River LinUCB",
        "river",
        "bandits:linucb",
        Bandit("linear-bandit:shared=false", 10_000),
        "pslb",
        seeds=10,  # the two regrets are close
    ),
    "sac": Peer(
        "Stable-Baselines3 SAC",
        "stable-baselines3",
        "stable_baselines:sac",
        Race("Pendulum-v1", -200, every=2, limit=300),
        "deep-lpsvi",
        target=3,
        seeds=3,
    ),
    "dqn": Peer(
        "Stable-Baselines3 DQN",
        "stable-baselines3",
        "stable_baselines:dqn",
        Race("LunarLander-v3", 200, every=20, limit=300),
        "deep-lpsvi",
        target=1,
        seeds=3,
    ),
}
