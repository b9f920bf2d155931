"""The lab: running comparisons, and their results."""
