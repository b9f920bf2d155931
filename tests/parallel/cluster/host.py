"""Starts a Ray node for each line of input, and prints its address and its raylet's process id.

`ray start` makes no second node while Ray is held to loopback, and Ray's own test cluster does.
"""

import json
import os
import sys

from belated.parallel.cluster.network import NO_TPU

# A head that notices a dead node in 5 s, in place of half a minute.
WATCHFUL = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 10,
}

if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for line in sys.stdin:
        settings = json.loads(line)
        os.chdir(settings["TMPDIR"])
        head = {} if cluster.head_node else {"include_dashboard": False, "_system_config": WATCHFUL}
        node = cluster.add_node(resources=dict(NO_TPU), env_vars=settings, **head)
        print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
