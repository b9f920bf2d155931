"""Delay laws, and the queue that holds feedback until it is due."""
