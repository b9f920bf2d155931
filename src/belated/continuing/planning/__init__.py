"""The kernels and regressions under the continuing agents."""
