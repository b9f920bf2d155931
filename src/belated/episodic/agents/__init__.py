"""The episodic agents."""
