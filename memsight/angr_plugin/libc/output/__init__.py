"""Writing: `printf` and its family."""
