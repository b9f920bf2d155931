"""Rehearsal: what each policy would have earned on the traffic of a user's own log."""
