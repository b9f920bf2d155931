"""The continuing setting: hold a policy for an epoch, and see only late totals of reward."""
