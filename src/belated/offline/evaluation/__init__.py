"""Off-policy evaluation: what other policies would have earned on the decisions of a log."""
