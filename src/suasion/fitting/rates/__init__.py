"""Fitting discount rates to choices and to indifference points."""
