"""From systems, measures and a plan of tests to one frozen table."""
