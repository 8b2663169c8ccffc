"""A session and its stages, in one process."""
