"""The worst error for each stored number, against lookup tables and polynomials."""
