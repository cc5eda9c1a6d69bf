"""Single tokens and their neighbours: the explorer page, and the same in a terminal."""
