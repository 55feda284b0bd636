"""What is wrong with the input: checks make findings, and a collector gives each its outcome."""
