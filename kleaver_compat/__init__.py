"""The flags and output of kleaver."""
