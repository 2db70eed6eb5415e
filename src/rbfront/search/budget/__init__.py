"""Spending a budget of stored numbers: on units, or on logarithms, splines, a map and a trend."""
