"""What tables, progress bars and figures share. It knows nothing of runs."""
