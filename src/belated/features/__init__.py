"""Feature maps: from states and actions to vectors."""

from belated.features.maps import OneHot, Table
from belated.features.spaces import for_env

__all__ = ["OneHot", "Table", "for_env"]
