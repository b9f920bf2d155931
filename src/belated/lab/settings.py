"""The three settings by name, and `load`, which opens a saved agent of any of them."""

from typing import Any

from belated.bandit.registry import BANDIT
from belated.continuing.registry import CONTINUING
from belated.core import archive
from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.delays.registry import LAWS
from belated.display.warning import collected_warnings
from belated.episodic.registry import EPISODIC

SETTINGS = {setting.name: setting for setting in (EPISODIC, BANDIT, CONTINUING)}
PROBLEMS = {name: maker for one in SETTINGS.values() for name, maker in one.problems.items()}
BUILT_IN_NAMES = {*LAWS, *PROBLEMS, *(name for one in SETTINGS.values() for name in one.agents)}


def load(path: StrPath, *, features: object = None) -> Any:
    """Return the agent that its `save` method wrote. It continues exactly as the original would.

    Args:
        path: A saved agent, or a checkpoint that `train` wrote for one of Belated's agents.
        features: The agent's feature map, if that is a `Function`. A file holds no code, so the
            function has to be given again.

    Raises:
        BelatedError: The file is damaged, is from a newer Belated, or is a checkpoint of your own
            agent.
    """
    kind, snapshot = archive.load(path)
    setting, _, name = kind.partition("/")
    agent: Any = SETTINGS[setting].agents.get(name) if setting in SETTINGS else None
    if setting == "own":
        raise BelatedError(f"{str(path)!r} is a checkpoint of your own agent; resume it with train")
    if agent is None:
        raise BelatedError(f"{str(path)!r} holds the agent {kind}, which is unknown here; upgrade")
    with collected_warnings():  # it warned when it was first built
        return agent._restore(snapshot, features)
