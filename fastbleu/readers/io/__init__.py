"""Paths, shards, streams and lines, and the batch of columns that passes between the rooms."""
