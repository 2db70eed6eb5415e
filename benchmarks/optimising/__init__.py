"""`minimize` and `suggest` against other optimisers and against plain designs."""
