"""The dense end: a unit on every row, all of one shape, fitted by marginal likelihood."""
