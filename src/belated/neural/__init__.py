"""Networks, and Langevin sampling of their weights. JAX is imported on the first compiled call."""
