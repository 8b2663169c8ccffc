"""Runs the solvers in a race, and learns which to start first."""
