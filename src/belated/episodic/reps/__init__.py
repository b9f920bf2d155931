"""The kernels of the `reps` agent: confidence sets, loss estimates and occupancy measures."""
