"""Batches of several files brought into step, by position or by id."""
