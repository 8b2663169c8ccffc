"""Summaries of libc that are exact for every input, or end the other inputs in an error."""
