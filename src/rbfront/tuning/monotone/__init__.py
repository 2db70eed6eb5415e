"""The nearest network of the same size whose slopes have the signs that were asked for."""
