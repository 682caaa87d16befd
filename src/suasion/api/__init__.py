"""The public calls, and results that can show, plot and save themselves."""
