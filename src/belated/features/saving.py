"""Rebuilding the feature map of a saved agent."""

from typing import Any

from scipy import sparse

from belated.core.archive import Snapshot
from belated.core.errors import BelatedError
from belated.features.feature_map import FeatureMap, with_domain
from belated.features.finite import OneHot, Table
from belated.features.function import Function
from belated.features.grid import Grid, for_spaces
from belated.features.numbering import Numbering


def restore(saved: Snapshot, given: object = None) -> FeatureMap[Any]:
    """Rebuild the map that `feature_map.describe` described. A `Function` has to be `given`."""
    actions, stationary = _numbering(**saved["actions"]), saved["stationary"]
    match saved["kind"]:
        case "function":
            return _function(given, saved["dim"], actions.count, stationary)
        case "grid":
            grid = Grid(saved["low"], saved["high"], actions.count, saved["nodes"])
            return for_spaces(grid, actions, saved["whole"], saved["paths"])
        case "one-hot":
            states = _numbering(**saved["states"])
            return with_domain(
                OneHot(states.count, actions.count, stationary=stationary), states, actions
            )
        case "table":
            return Table(saved["array"], stationary=stationary)
    rows, pairs = (saved["entries"], saved["columns"], saved["starts"]), len(saved["starts"]) - 1
    table = sparse.csr_array(rows, shape=(pairs, saved["dim"]))
    return Table(table, actions=actions.count, stationary=stationary)


def _numbering(noun: str, sizes: list[int], starts: list[int], scalar: bool) -> Numbering:
    return Numbering(noun, tuple(sizes), tuple(starts), scalar)


def _function(given: object, dim: int, actions: int, stationary: bool) -> Function:
    wanted = dim, actions, stationary
    if isinstance(given, Function) and (given.dim, given.actions, given.stationary) == wanted:
        return given
    raise BelatedError(
        "a saved agent holds no code, and this one has a feature function; write "
        f"load(path, features=Function(fn, {dim}, {actions}"
        f"{'' if stationary else ', stationary=False'}))"
    )
