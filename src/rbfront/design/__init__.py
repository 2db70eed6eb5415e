"""Choosing the next runs of a simulator, and explaining a fitted model."""
