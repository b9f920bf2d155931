"""The reward model: from columns of decisions to estimates and choice probabilities.

    decisions -> encode -> evidence -> fit -> an immutable model -> estimates and probabilities

The package knows nothing of databases, HTTP or clocks. Start at `model.py`.
"""
