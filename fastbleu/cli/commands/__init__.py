"""One file for each command, with a `main(arguments)` that returns an exit status."""
