"""The flags, by subject: each file declares some, and turns their values into settings."""
