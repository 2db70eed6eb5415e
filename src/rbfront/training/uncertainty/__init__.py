"""Learning how far each network errs: one posterior, and a calibration for each size."""
