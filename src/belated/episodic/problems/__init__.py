"""The episodic problems."""
