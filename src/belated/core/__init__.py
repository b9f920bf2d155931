"""What every layer needs: errors, specs, archives, compiled kernels and MDP tables."""
