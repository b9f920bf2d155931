"""The continuing problems."""
