"""The multiobjective algorithm of González et al. (2003)."""
