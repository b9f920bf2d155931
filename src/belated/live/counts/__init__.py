"""The status's counts, traffic and lift. They follow the log, apart from the reward model."""
