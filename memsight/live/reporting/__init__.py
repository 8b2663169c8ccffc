"""Tells the user about a run: `memsight.json`, the summary and the advice."""
