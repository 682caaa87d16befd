"""Notions of optimality for a DR-MDP (Table 2)."""
