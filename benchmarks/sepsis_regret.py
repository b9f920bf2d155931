"""The default agent on ICU-Sepsis, beside its clinicians: python -m benchmarks.sepsis_regret"""

import gymnasium
import numpy as np

import belated
from belated.core.cores import cores

HORIZON = 50
PROBLEM = f"Sepsis/ICU-Sepsis-v2:module=icu_sepsis,horizon={HORIZON}"


def clinicians():
    """Return the value of the policy that the package estimated from the records."""
    env = gymnasium.make("icu_sepsis:Sepsis/ICU-Sepsis-v2").unwrapped
    moves = env.expert_policy[:, :, None] * env.dynamics["tx_mat"]
    rewards, moves = (moves * env.dynamics["r_mat"]).sum(axis=(1, 2)), moves.sum(axis=1)
    value = np.zeros(len(rewards))
    for _ in range(HORIZON):
        value = rewards + moves @ value
    return env.dynamics["d_0"] @ value


if __name__ == "__main__":
    print(belated.run(PROBLEM, "psvi", "poisson:50", 200_000, jobs=cores()))
    print(f"the clinicians' policy: {clinicians():.3f}")
