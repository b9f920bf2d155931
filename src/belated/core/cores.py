"""How many cores this process may use, which on a shared machine is not all of them."""

import math
import os

import proclimits


def cores() -> int:
    """Return the count that its affinity and any CPU quota allow. A quota is rounded up."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(seen, math.ceil(proclimits.get_cpu_limit() or seen))
