"""Builds the problem and the agent of a run from the user's specs and objects."""
