"""The bandit agents."""
