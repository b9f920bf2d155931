"""Every setting, and `load`, which finds the one that a saved agent belongs to."""

from typing import Any

from belated.bandit.registry import BANDIT
from belated.continuing.registry import CONTINUING
from belated.core import archive
from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.display.warning import withheld
from belated.episodic.registry import EPISODIC

SETTINGS = {setting.name: setting for setting in (EPISODIC, BANDIT, CONTINUING)}
PROBLEMS = {name: maker for one in SETTINGS.values() for name, maker in one.problems.items()}


def load(path: StrPath, *, features: object = None) -> Any:
    """Return the agent that `save` wrote. It goes on exactly as the original would.

    A file holds no code, so an agent with a feature `Function` needs that again, as `features`.
    """
    kind, snapshot = archive.load(path)
    setting, _, name = kind.partition("/")
    agent: Any = SETTINGS[setting].agents.get(name) if setting in SETTINGS else None
    if setting == "own":
        raise BelatedError(f"{str(path)!r} is a checkpoint of your own agent; resume it with train")
    if agent is None:
        raise BelatedError(f"{str(path)!r} holds a {kind} agent, from a newer Belated; upgrade")
    with withheld():  # it warned when it was first built
        return agent._restore(snapshot, features)
