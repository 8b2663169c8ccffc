"""Finds models with no solver."""
