"""Loads, stores and merges: MemSight's records of symbolic writes, laid over angr's pages."""
