"""Starts KLEE and its server, and supervises them until KLEE ends."""
