"""Targets that a search cannot take as they are: whole fields, and those with gaps."""
