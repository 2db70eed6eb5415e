"""The life of a fit: scaling, folds, validation, limits, checkpoints and workers."""
