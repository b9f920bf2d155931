"""What Belated's own agents share in every setting: options, random state, and saving."""

from typing import Any, ClassVar, Self

import numpy as np

from belated.core import archive
from belated.core.archive import Snapshot
from belated.core.files import StrPath


class BuiltInAgent:
    """An agent that is saved whole, and then goes on exactly as it would have.

    Each class adds its own state in `_state_dict`, and takes it back in `_load_state_dict`. Those
    keys, and the fields of the records under them, are the stored format: changing one needs a
    migration.
    """

    name: ClassVar[str]  # in specs
    _setting: ClassVar[str]

    def __init__(self, rng: np.random.Generator) -> None:
        self._options: dict[str, Any] = {}
        self._rng = rng

    @property
    def options(self) -> dict[str, Any]:
        """A copy of the options that the agent was built with."""
        return dict(self._options)

    def reseed(self, seed: int) -> None:
        """Draw from this seed from now on, and keep what has been learned."""
        self._rng = np.random.Generator(type(self._rng.bit_generator)(seed))

    def save(self, path: StrPath) -> None:
        """Write everything, random state included, to a file that `belated.load` reads."""
        state = {"rng": self._rng.bit_generator.state, "learned": self._state_dict()}
        snapshot = self._describe_problem() | {"options": self._options} | state
        archive.save(path, f"{self._setting}/{self.name}", _by_name(snapshot))

    @classmethod
    def _restore(cls, saved: Snapshot, features: object = None) -> Self:
        agent = cls(**cls._arguments(saved, features), **saved["options"])
        agent._rng.bit_generator.state = saved["rng"]
        agent._load_state_dict(saved["learned"])
        return agent

    def _resolved(self) -> dict[str, Any]:
        """Return the options with the constants that stand in for unset ones."""
        return self.options

    def _describe_problem(self) -> Snapshot:
        """Describe what the agent was told of its problem."""
        raise NotImplementedError

    @classmethod
    def _arguments(cls, saved: Snapshot, features: object) -> dict[str, Any]:
        """Turn that description back into arguments. `features` stands in for a map with code."""
        raise NotImplementedError

    def _state_dict(self) -> Snapshot:
        raise NotImplementedError

    def _load_state_dict(self, learned: Snapshot) -> None:
        raise NotImplementedError


def _by_name(value: Any) -> Any:
    """Turn records into dictionaries, so that no file depends on the order of their fields."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _by_name(part) for key, part in value.items()}
    return [_by_name(part) for part in value] if isinstance(value, list | tuple) else value
