"""Running calls elsewhere: one scheduler over `Executor`, worker processes, and Ray."""
