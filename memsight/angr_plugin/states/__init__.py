"""Converts a state, and changes how angr steps and merges a converted one."""
