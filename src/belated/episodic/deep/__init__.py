"""The parts round `deep-lpsvi`: its view of the spaces, its memory, its units and its policies."""
