"""Segments in one layout: UTF-8 text or token ids, how text splits, and how n-grams match."""
