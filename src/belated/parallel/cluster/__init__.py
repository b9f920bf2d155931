"""Calls on a Ray cluster, behind the interface of `concurrent.futures`.

`executor` packs each call (`packing`) and sends it over a `connection` to the `driver`, a child
process that alone imports Ray. `network` holds the settings that keep Ray from other hosts.
"""

from belated.parallel.cluster.executor import RayExecutor

__all__ = ["RayExecutor"]
