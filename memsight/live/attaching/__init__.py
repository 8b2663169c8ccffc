"""Prepares KLEE's start: its executable, options and environment, and the shim's library."""
