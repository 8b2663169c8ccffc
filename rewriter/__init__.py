"""Terms, their meaning and ranges, the MemSight memory, and the encodings of a load."""
