"""Text, JSON, CSV, LaTeX and plots, made from plain records."""
