"""Whole runs of KLEE on small programs."""
