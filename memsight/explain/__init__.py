"""Surveys and reports of what costs the time."""
