"""Import a past log into a learner, and export a learner's decisions to a file."""
