"""What a learner tells of itself. Nothing here stores anything, or holds up a request."""
