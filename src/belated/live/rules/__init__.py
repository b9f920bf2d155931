"""What each kind of request adds to a learner's log, under its lock. Start at `batch.py`."""
