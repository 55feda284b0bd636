"""Sweeps, significance tests, pools and Self-BLEU, all built on statistics rows."""
