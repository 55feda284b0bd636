"""Counting in chunks, summing, streaming and clusters. It knows no metric by name."""
