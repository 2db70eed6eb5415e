"""The compiled loops under a network: vector lanes, kernels and BLAS."""
