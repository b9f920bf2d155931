"""What each kind of request adds to a learner's log, decided under its lock. Start at `batch`."""
