"""Studies of a model: the next runs, its optimum, and what each input does."""
