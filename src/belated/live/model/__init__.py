"""A learner's reward models, each a function of the log and the time. Start at `models.py`."""
