"""Judge a past log: what learning, or another policy, would have earned."""
