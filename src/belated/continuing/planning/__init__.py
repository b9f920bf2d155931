"""The kernels under the continuing agents: value iterations, and DPSRL's reward regression."""
