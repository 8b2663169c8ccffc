"""Runs an unpatched KLEE on the server."""
