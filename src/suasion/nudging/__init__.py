"""Tasks, and plans for when to nudge the people who face them (Moore et al. 2025)."""
