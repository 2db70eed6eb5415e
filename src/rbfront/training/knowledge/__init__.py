"""Using derivatives and cheaper runs: they make a teacher, whose values the search learns."""
