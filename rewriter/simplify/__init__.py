"""The simplifier and its rules."""
