"""Kept paths: a query is a known prefix and what is new, and costs only the latter."""
