"""Child processes, deadlines and the supervisor."""
