"""From choices and late rewards to a posterior: the ledger, the sums by age, and the fit."""
