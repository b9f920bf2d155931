"""Learning from each period's total, with no reward tied to any decision."""
