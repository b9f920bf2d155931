"""Read a user's log of past decisions, and estimate rates and delays from it.

All times are in days. Start at `reading.py`.
"""
