"""The bandit problems."""
