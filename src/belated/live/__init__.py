"""Live decisions: the durable learner, its store, its HTTP service, and that service's client.

Start at `engine.py`, which `Learner`, the service and the commands all call.
"""
