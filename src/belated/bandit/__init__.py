"""The bandit setting: choose an arm, and get its reward late, or hear nothing."""
