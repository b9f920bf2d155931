"""Every change that a caller makes to a database: commits, settings and erasure."""
