"""Finding the cells that are not measurements, before any search sees them."""
