"""The kernels under PSVI, LPSVI and UCBVI. Start at `value_iteration`."""
