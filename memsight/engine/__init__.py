"""The one pipeline that answers queries, and the workers that run it."""
