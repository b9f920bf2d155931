"""`belated.Client`, a learner behind a service. Start at `client.py`.

An application's every process imports this, so it loads neither NumPy, Numba nor Polars.
"""
