"""Chooses among the solvers, and changes its mind."""
