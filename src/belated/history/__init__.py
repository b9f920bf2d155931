"""Users' logs of past decisions: reading one, and estimating from it. All times are days."""
