"""Findings as words, tables and figures. Nothing is computed here."""
