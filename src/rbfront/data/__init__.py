"""From the caller's tables to raw numbers: columns, cells and targets."""
