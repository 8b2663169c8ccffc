"""Sessions in child processes: their deadlines and their supervisor."""
