"""The continuing agents."""
