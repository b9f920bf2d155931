"""The episodic setting: commit to a policy, and get the whole trajectory back late."""
