"""One file for each metric: its settings, what it counts, its formula and its result."""
