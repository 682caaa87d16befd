"""One sparse MDP type and the compiled kernels that solve it."""
