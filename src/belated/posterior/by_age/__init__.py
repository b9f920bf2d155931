"""The regression by age, which PSLB and the reward model share."""
