"""Dynamic-reward MDPs, objectives and verdicts on influence (Carroll et al. 2024)."""
