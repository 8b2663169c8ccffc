"""Reading: files, streams, lines, `scanf` and `strtol`."""
