"""What can be asked of a learner, how a request is checked, and what is answered.

The client shares `answers`, `frames` and `names`, so those three import nothing heavy.
"""
